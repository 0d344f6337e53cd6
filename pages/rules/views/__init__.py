"""The views of the Rules page. A new one is a file with a `VIEW`, and a line here."""

from clusterdeck.pages.rules.views import (
    frequencies,
    graph,
    matrix,
    parallel,
    recommender,
    scatter,
    thresholds,
)

# The first that suits the patterns is the default.
VIEWS = (
    scatter.VIEW,
    matrix.VIEW,
    graph.VIEW,
    parallel.VIEW,
    frequencies.VIEW,
    thresholds.VIEW,
    recommender.VIEW,
)
