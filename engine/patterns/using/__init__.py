"""Mined patterns put to use: recommendations, features, and the formats of other tools."""
