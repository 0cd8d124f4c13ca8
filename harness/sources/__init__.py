"""Reads kernel files, with the headers that they include."""
