"""From prices to a filtered graph of correlations, and to portfolios chosen from it."""
