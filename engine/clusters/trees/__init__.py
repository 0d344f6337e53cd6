"""Building merge trees."""
