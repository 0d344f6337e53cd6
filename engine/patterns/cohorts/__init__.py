"""What precursors are found with: an outcome, the histories before it, and the test."""
