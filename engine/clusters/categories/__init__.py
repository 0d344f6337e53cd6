"""Columns as levels, and the prototypes of k-modes and k-prototypes."""
