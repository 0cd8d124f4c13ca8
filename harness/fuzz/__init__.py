"""The search that --fuzz runs after the usual cases. docs/hypothesis.md describes it."""
