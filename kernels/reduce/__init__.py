"""Sums, counts and extremes of a whole image."""
