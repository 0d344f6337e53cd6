"""Rows packed for speed: in tiles, in boxes and in weighted summaries."""
