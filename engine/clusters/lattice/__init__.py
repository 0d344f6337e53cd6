"""Grids of units, for the self-organising map."""
