"""Networks: which rows are linked, their communities, and what is central."""
