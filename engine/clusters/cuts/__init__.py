"""From the spectrum of a graph to clusters."""
