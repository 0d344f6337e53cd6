"""Where the nodes of a graph lie in its picture."""
