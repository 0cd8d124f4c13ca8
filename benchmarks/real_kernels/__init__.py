"""Checks a seeded sample of other projects' kernels, unedited. docs/real-kernels.md gives the results."""
