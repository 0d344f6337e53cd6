"""Clustering as scikit-learn estimators, for a Pipeline or a search over parameters."""

# ruff: noqa: N803, N806 (scikit-learn calls the rows X)

import os
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.metrics import silhouette_score
from sklearn.utils.validation import check_is_fitted, validate_data

from clusterdeck.analysis import Analysis
from clusterdeck.engine import dataset, registry, results
from clusterdeck.engine.analysis import Assignment
from clusterdeck.engine.arrays import Array, Codes, Mask, Matrix
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property

_SCORED_ROWS = 5000


class _Assigning(ClusterMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Every answer has a row for each row of `X`. One that the recipe leaves out is noise."""

    analysis_: Analysis

    def predict(self, X: Any) -> Codes:
        found = self._assigned(X)
        return _per_row(found.data, found.labels, NOISE)

    def fits_none(self, X: Any) -> Mask:
        """Whether each row is noise, or too far from the group that `predict` gives it."""
        found = self._assigned(X)
        return _per_row(found.data, found.fits_none, True)

    def transform(self, X: Any) -> Matrix:
        """The distance from each row to the centre of each group."""
        found = self._assigned(X)
        return _per_row(found.data, found.distances, np.nan)

    def score(self, X: Any, y: Any = None) -> float:
        """The silhouette of these rows in the groups that they get, without noise; or else -1."""
        found = self._assigned(X)
        rows = np.flatnonzero(found.labels != NOISE)
        rows = np.random.default_rng(0).permutation(rows)[:_SCORED_ROWS]
        if not 1 < len(np.unique(labels := found.labels[rows])) < len(rows):
            return -1.0
        return float(silhouette_score(found.features.values[rows], labels))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        numbers = (number for number in self.analysis_.names if number != NOISE)
        return np.array([f"distance_{number}" for number in numbers], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def _assigned(self, X: Any) -> Assignment:
        check_is_fitted(self)
        return self.analysis_.assign(self._rows(X))

    def _rows(self, X: Any) -> Any:
        """A frame goes by its columns' names, and an array by their order."""
        names = getattr(self, "feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and names is not None:
            return X
        array = self._array(X, reset=False)
        return array if names is None else pd.DataFrame(array, columns=names)

    def _array(self, X: Any, reset: bool) -> Array:
        checks = {"dtype": None, "accept_sparse": "csr", "ensure_all_finite": False}
        array = validate_data(self, X, reset=reset, ensure_min_samples=1 + reset, **checks)
        return np.asarray(array.toarray() if issparse(array) else array)


class Clusterer(_Assigning):
    """Any clustering method with its preparation, as in `Clusterer("dbscan", scale="robust")`.

    The keywords are the method's parameters and the settings of `load`. After `fit`, `analysis_`
    can be saved.
    """

    def __init__(self, method: str = "kmeans", **settings: object) -> None:
        self.method = method
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"method": self.method, **self._settings}

    def set_params(self, **params: Any) -> Self:
        self.method = params.pop("method", self.method)
        self._settings = self._settings | params
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        method = registry.find(self.method, "clusters").name
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            validate_data(self, X, skip_check_array=True)
        else:
            X = self._array(X, reset=True)
        params = dict(self._settings)
        settings = {name: params.pop(name) for name in declared(Recipe) if name in params}
        # Left to itself, `load` might take a square of numbers for distances, or ids for events.
        as_table = {} if settings.get("view") else {"kind": "table"}
        data = dataset.load(X, Recipe.of(**as_table | settings))
        self.analysis_ = Analysis(results.run(Job(), data, method, params))
        self.labels_ = _per_row(data, self.analysis_.labels, NOISE)
        return self


class SavedClusterer(_Assigning):
    """The groups, merges and preparation of an analysis, or of the file that it was saved as.

    `fit` learns nothing, so the groups stay the same in every fold and pipeline.
    """

    def __init__(self, analysis: Analysis | str | os.PathLike[str]) -> None:
        self.analysis = analysis

    @cached_property
    def analysis_(self) -> Analysis:
        given = self.analysis
        return given if isinstance(given, Analysis) else Analysis.open(given)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.__dict__.pop("analysis_", None)
        self.labels_ = self.predict(X)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _rows(self, X: Any) -> Any:
        return X.toarray() if issparse(X) else X


def _per_row(data: Dataset, values: Array, left_out: object) -> Array:
    rows = data.source_rows
    spread = values[rows]
    spread[rows < 0] = left_out
    return spread
