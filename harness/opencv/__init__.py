"""OpenCV, on the CPU as a reference and through OpenCL as a target."""
