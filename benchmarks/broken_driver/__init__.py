"""A driver with many subtly broken built-ins, and how many of them the default run names."""
