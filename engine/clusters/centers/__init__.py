"""Finding centres, for k-means and the methods that build on it."""
