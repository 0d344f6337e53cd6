"""Pictures of rules and itemsets. A click on a mark hands its `pick` to the page."""
