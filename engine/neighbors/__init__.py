"""Exact nearest neighbours, and the spanning tree that is built from them."""
