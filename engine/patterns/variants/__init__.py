"""What contrasts, negative patterns and optimised ranges compute with."""
