"""Who is in each group: profiles, rules and names in the user's own columns."""
