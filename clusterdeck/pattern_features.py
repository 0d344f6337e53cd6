"""Frequent patterns as scikit-learn features. They are mined in `fit`, so nothing leaks."""

# ruff: noqa: N803, N806 (scikit-learn calls the rows X)

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from clusterdeck.engine import dataset, registry
from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.contract.params import Context, declared
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features import reshaping, stored
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.patterns.using import features
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.recipe import Recipe, setting
from clusterdeck.engine.running.jobs import Job

BAD_CHOICE = Problem("choose must be frequent or target, not {value!r}.")
NO_TARGET = Problem('choose="target" needs y, with a label or a number for each of {rows:,} rows.')
NOT_ROWS = Problem("X must be a list with an entry for each row, or a table, and not a {type}.")
NOT_ROW_BY_ROW = Problem(
    "Each row of X must be one basket or case, or it would not match y. Group a log first, as in "
    'log.groupby("case")["event"].agg(list).'
)
OTHER_FORM = Problem("This was fitted on {fitted}, but X is {given}. Give it the same form.")
OTHER_COLUMNS = Problem("X lacks the column {name!r}, which this was fitted on. Add it.")

_LISTS, _TIMED, _TABLE = "lists", "series with times", "a table"
# A target with more different numbers is cut at its quartiles.
_MOST_CLASSES = 20


class _PatternFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _method: ClassVar[str]
    _takes: ClassVar[Takes]

    def __init__(
        self,
        *,
        max_features: int = features.USUAL_WIDTH,
        choose: str = "frequent",
        sparse_output: bool = False,
        **settings: object,
    ) -> None:
        self.max_features = max_features
        self.choose = choose
        self.sparse_output = sparse_output
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._settings}

    def set_params(self, **params: Any) -> Self:
        own = {name: params.pop(name) for name in super().get_params() if name in params}
        self._settings = self._settings | params
        super().set_params(**own)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        job, params = Job(), dict(self._settings)
        given = {"max_features": self.max_features}
        width = Context(job, None, declared(features.Width), given)["max_features"]
        if self.choose not in ("frequent", "target"):
            raise BAD_CHOICE.error(value=self.choose)
        self.form_, rows = self._rows(X, reset=True)
        settings = {name: params.pop(name) for name in setting.declared(Recipe) if name in params}
        data = dataset.load(rows, Recipe.of(**self._reading() | settings))
        lists, places = data.take(self._takes), self._places(data, X)
        assert not isinstance(lists, Features)
        method = registry.find(self._method)
        resolved = method.resolve(method.context(job, lists, params))
        found = method.solve(job, lists, resolved)
        self.params_, self.timing_ = asdict(resolved), Timing.of(resolved)
        self.recipe_, self.notices_ = stored.pinned(data), [*found.notices]
        if self.choose == "target":
            classes = np.zeros(len(lists), np.int64)
            classes[places[places >= 0]] = _classes(y, len(places))[places >= 0]
            self.patterns_ = features.most_telling(job, lists, found, self.timing_, classes, width)
        else:
            self.patterns_ = found.spell(np.arange(min(width, len(found))))["items"]
        return self

    def transform(self, X: Any) -> Any:
        """1 where a row holds a pattern, and else 0. Items that `fit` never saw are ignored."""
        check_is_fitted(self, "patterns_")
        form, rows = self._rows(X, reset=False)
        cells = sparse.csr_array((len(X) if form == _TIMED else len(rows), len(self.patterns_)))
        if self.patterns_ and (loaded := self._loaded(rows, X)):
            lists, places = loaded
            parts = map(sparse.csr_array, features.held(Job(), lists, self.patterns_, self.timing_))
            # The spare last row is for the rows that were left out.
            cells = sparse.vstack(list(parts)).T.tocsr()
            cells.resize(len(lists) + 1, len(self.patterns_))
            cells = cells[places]
        cells = cells.astype(np.float32)
        return cells if self.sparse_output else cells.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self, "patterns_")
        return np.array(features.feature_names(self.patterns_, self._takes == "sequences"), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = self.choose == "target"
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _rows(self, X: Any, reset: bool) -> tuple[str, Any]:
        """The form of `X`, and `X` as `load` takes it."""
        form, rows = _formed(X)
        if not reset and form != self.form_:
            raise OTHER_FORM.error(fitted=self.form_, given=form)
        if form != _TABLE:
            return form, rows
        names = getattr(self, "feature_names_in_", None)
        if reset or names is None or not isinstance(X, pd.DataFrame):
            validate_data(self, rows, reset=reset, skip_check_array=True)
            return form, rows if reset or names is None else pd.DataFrame(rows, columns=names)
        if lacking := [name for name in names if name not in rows]:
            raise OTHER_COLUMNS.error(name=lacking[0])
        return form, rows[list(names)]

    def _reading(self) -> dict[str, object]:
        if self.form_ == _TIMED:
            return {"kind": "events", "case": "case", "time": "time", "event": "event"}
        is_plain_table = self.form_ == _TABLE and self._takes == "baskets"
        return {"kind": "table" if is_plain_table else self._takes}

    def _loaded(self, rows: Any, X: Any) -> tuple[features.Lists, Indices] | None:
        """None if there is not one item. New rows need not have the events that were hidden."""
        how = self.recipe_.reshaping
        try:
            data = dataset.load(rows, self.recipe_.changed(**dict.fromkeys(asdict(how))))
            lists = data.take(self._takes)
            if isinstance(lists, Sequences):
                lists = reshaping.reshaped(lists, how, strict=False)
        except InputError as error:
            if error.problem in (dataset.NO_ITEMS, reshaping.ALL_HIDDEN):
                return None
            raise
        assert not isinstance(lists, Features)
        return lists, self._places(data, X)

    def _places(self, data: Dataset, X: Any) -> Indices:
        """For each row of `X`, its basket or case, or -1."""
        lists = data.take(self._takes)
        assert not isinstance(lists, Features)
        if self.form_ == _TIMED and not data.recipe.visit_gap:
            ids = lists.traits["case"]
            places = np.full(len(X), -1)
            places[np.array(ids.levels, int)[ids.codes]] = np.arange(len(lists))
            return places
        if (
            len(lists) != data.shown.rows
            or data.recipe.visit_gap
            or data.recipe.view == "customers"
        ):
            raise NOT_ROW_BY_ROW.error()
        return data.source_rows


class ItemsetFeatures(_PatternFeatures):
    """A column for each frequent itemset, as in `ItemsetFeatures(minsup=0.02, max_length=3)`.

    `X` has a list of items for each row, or is a table, whose bins are learned in `fit`. Further
    keywords are the parameters of `itemsets` and the settings of `load`.
    """

    _method, _takes = "itemsets", "baskets"


class SequenceFeatures(_PatternFeatures):
    """A column for each sequential pattern, as in `SequenceFeatures(minsup=0.1, max_gap=2)`.

    `X` has a list of events for each row, or a Series of events that is indexed by their times.
    Further keywords are the parameters of `sequences` and the settings of `load`.
    """

    _method, _takes = "sequences", "sequences"


def _formed(X: Any) -> tuple[str, Any]:
    X = X.toarray() if sparse.issparse(X) else X
    if getattr(X, "ndim", 1) == 2:
        cells = pd.DataFrame(X)
        if cells.shape[1] != 1 or not any(map(pd.api.types.is_list_like, cells.iloc[:, 0])):
            return _TABLE, X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X
        X = cells.iloc[:, 0]
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise NOT_ROWS.error(type=type(X).__name__)
    rows: list[Any] = [[] if row is None or row is pd.NA or row is np.nan else row for row in X]
    if rows and all(isinstance(getattr(row, "index", None), pd.DatetimeIndex) for row in rows):
        log = pd.concat(rows, keys=range(len(rows)), names=["case", "time"])
        return _TIMED, log.rename("event").reset_index()
    return _LISTS, rows


def _classes(y: Any, rows: int) -> Indices:
    if y is None or np.shape(y) not in ((rows,), (rows, 1)):
        raise NO_TARGET.error(rows=rows)
    target = pd.Series(np.ravel(y))
    if target.dtype.kind in "fiu" and target.nunique() > _MOST_CLASSES:
        return np.searchsorted(np.nanquantile(target, [0.25, 0.5, 0.75]), target)
    return pd.factorize(target)[0]
