"""The report's figures, as plain SVG: it holds no script, and no number that is not drawn."""
