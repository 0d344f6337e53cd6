"""What only itemsets and association rules need: their miners, and the limits put on items."""
