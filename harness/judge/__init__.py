"""Compares what a kernel left in its buffers with what was expected, and says what is wrong."""
