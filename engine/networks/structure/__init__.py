"""What a graph says of its nodes: communities and centralities."""
