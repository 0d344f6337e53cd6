"""Climbing a density to its peaks."""
