"""The oracles that run kernels: another kernel as the reference, or with no reference the kernel itself."""
