"""Probes: small kernels that each test one built-in of OpenCL C on one type."""
