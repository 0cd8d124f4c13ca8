"""What all the built-in kernels share: one entry point, its code paths, and how programs are put together."""
