"""Clustering methods, one a file. The folders hold what they compute with."""
