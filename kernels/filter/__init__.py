"""Neighbourhood filters."""
