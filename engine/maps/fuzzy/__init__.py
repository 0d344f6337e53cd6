"""The process in which umap-learn lays out its fuzzy neighbour graph."""
