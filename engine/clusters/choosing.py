"""Which methods suit a data set, judged by its types and size alone."""

from dataclasses import dataclass

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.reading.wording import counted

# Density tells clusters apart in few columns, and needs rows to be measured by.
_DENSITY_COLUMNS = 10
_DENSITY_ROWS = 100
_SHORT_ROWS = 200
# Rows per parameter that a cluster's covariance matrix needs.
_ROWS_PER_COVARIANCE = 10


@dataclass(frozen=True, slots=True)
class Suggestion:
    method: str
    reason: str


def suggestions(features: Features) -> list[Suggestion]:
    """The likeliest first."""
    return [Suggestion(*pair) for pair in _reasons(features).items()]


def _reasons(features: Features) -> dict[str, str]:
    rows, width = features.values.shape
    types = [source.type for source in features.sources]
    numbers, categories = types.count("number"), types.count("category")
    if features.image is not None:
        return {
            "kmeans": "gives the k colours that reproduce the image best",
            "gmm": "keeps the light and dark shades of a colour together",
        }
    if features.edges is not None:
        return {"spectral": "cuts the graph itself where few edges cross"}
    if features.distances is not None:
        return {
            "hierarchical": "uses the distances as they are, and shows how groups nest",
            "kmedoids": "uses the distances as they are, and names a typical row for each group",
            "hdbscan": "uses the distances as they are, and leaves stray rows out",
        }
    if features.by_events:
        return {
            "kmedoids": "compares whole journeys by edit distance, and names a typical one",
            "hierarchical": "with the edit distance, shows how the kinds of journey nest",
        }
    if "text" in types and not numbers + categories:
        return {
            "kmeans": "groups texts by the words that they share",
            "kmedoids": "with the Levenshtein distance, groups names that are spelled alike",
        }
    if categories and categories == len(types):
        return {
            "latent_class": "models categories as they are, and says how many classes they support",
            "kmodes": "gives each group its commonest levels",
        }
    if categories:
        mixed = f"{counted(numbers, 'number')} and {categories:,} categor"
        mixed += "y" if categories == 1 else "ies"
        return {
            "kprototypes": f"is made for mixed columns: here {mixed}",
            "kmedoids": "with the Gower distance, names a typical row for each group",
        }
    reasons = {"kmeans": "is the first thing to try for compact groups of like spread"}
    if width == 1:
        reasons["kmeans"] = "finds the best possible groups in a single column"
    if rows <= _SHORT_ROWS:
        reasons["hierarchical"] = "shows how the groups of a short table nest, down to single rows"
    if rows >= _ROWS_PER_COVARIANCE * width * (width + 1) / 2:
        reasons["gmm"] = "allows stretched and overlapping groups, and chooses k by BIC"
    if width <= _DENSITY_COLUMNS and rows >= _DENSITY_ROWS:
        reasons["hdbscan"] = "finds groups of any shape, and leaves stray rows out"
    elif rows >= _DENSITY_ROWS:
        reasons["spectral"] = f"follows nearest neighbours, which still tell in {width:,} columns"
    return reasons
