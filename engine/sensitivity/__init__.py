"""How a result changes with its settings."""
