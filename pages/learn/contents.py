"""The lessons, in the order of the course. Each is the file of its name under `lessons/`."""

import importlib
from typing import Any

from clusterdeck.pages.learn import lessons
from clusterdeck.pages.learn.lesson import Lesson

CHAPTERS = {
    "k-means": ("kmeans_steps", "local_optima", "shapes", "scaling", "choosing_k"),
    "More clustering": ("linkages", "dbscan", "em", "mean_shift", "spectral"),
    "Maps": ("pca", "tsne", "tsne_misleads", "umap"),
    "Patterns": ("apriori", "lift", "sequence_candidates"),
}
NAMES = [name for names in CHAPTERS.values() for name in names]


def find(name: str) -> Lesson[Any]:
    lesson: Lesson[Any] = importlib.import_module(f"{lessons.__name__}.{name}").LESSON
    return lesson
