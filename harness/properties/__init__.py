"""What users need for Hypothesis tests of their own. docs/hypothesis.md shows how."""
