"""How far a clustering can be trusted: its stability, its separation, and the verdict."""
