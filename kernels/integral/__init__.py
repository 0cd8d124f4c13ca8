"""Integral images."""
