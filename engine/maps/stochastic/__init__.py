"""The parts of t-SNE: affinities, forces and the descent."""
