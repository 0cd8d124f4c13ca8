"""Runs probes, which each test one built-in of OpenCL C. The probes themselves are in kernels/probes/."""
