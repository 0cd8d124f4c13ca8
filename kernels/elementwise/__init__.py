"""Every operation that works on each element alone."""
