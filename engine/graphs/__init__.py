"""Similarity graphs over the rows, and the spectra of their Laplacians."""
