"""Clustering methods, one a file, each beside its kernels."""
