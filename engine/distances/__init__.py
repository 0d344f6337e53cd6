"""The distances between rows that methods can use."""
