"""Who is let in, how often, and how the others are told."""
