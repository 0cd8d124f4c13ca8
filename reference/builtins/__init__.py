"""The built-in functions and operators of OpenCL C: what each must give, and where the specification says so."""
