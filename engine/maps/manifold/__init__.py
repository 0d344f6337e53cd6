"""What MDS, Isomap, LLE and Laplacian eigenmaps are built from."""
