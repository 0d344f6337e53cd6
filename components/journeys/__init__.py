"""The pictures of journeys."""
