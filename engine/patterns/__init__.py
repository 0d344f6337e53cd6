"""Frequent itemsets, association rules, sequential patterns and step flows."""
