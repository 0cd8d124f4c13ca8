"""Reads what the arguments of a kernel mean, and turns that into an ordinary binding."""
