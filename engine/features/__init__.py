"""A table becomes what methods take: features, baskets or sequences."""
