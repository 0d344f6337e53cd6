"""What frequent subgraphs are found with: the graphs, their canonical codes, and the search."""
