"""Methods that place every row on a map."""
