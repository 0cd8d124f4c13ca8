"""Ties code under test to an operation, and runs it on a device."""
