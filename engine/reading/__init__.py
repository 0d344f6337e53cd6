"""Files and Python objects become a table of the user's own rows."""
