"""Oracles say which values are right for a case."""
