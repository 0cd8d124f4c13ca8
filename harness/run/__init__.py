"""Runs each planned test on a device, and turns its cases into one result."""
