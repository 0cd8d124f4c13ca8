"""A user's host function as the subject: arrays in, arrays out, and OpenCL calls of its own in between."""
