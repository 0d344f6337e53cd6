"""The user's columns in their own units, each cut into bins so that groups are quick to compare."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.bins import MISSING, OTHER, binned, edges_of
from clusterdeck.engine.features.cells import levels_of, numbers_of
from clusterdeck.engine.features.columns import CONSTANT, Column
from clusterdeck.engine.features.terms import BLOCK_CELLS, Terms, sample_of, words_in
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import NO_CATEGORY
from clusterdeck.engine.running.jobs import Job, stage

# What a word is made of, as a class that regular expressions and SQL's GLOB both read.
LETTERS = "a-z0-9À-ỹ"
DAY_SECONDS = 86_400

_WORDS = {True: 300, False: 30}
_MOST_CLASSES = 30
_SHOWN_ROLES = ("feature", "label", "ignored")


@dataclass(frozen=True, slots=True, eq=False)
class Attribute:
    """A column, or whether a column of text has one word."""

    column: str
    kind: Literal["number", "date", "category", "word"]
    # It is a feature, and not an outcome or an ignored column.
    clustered: bool
    # Bin `b` of a number or date starts at `edges[b - 1]`. Dates are seconds since 1970.
    edges: Vector = field(default_factory=lambda: np.zeros(0))
    # The name of each bin of a category, the commonest first; the rarest share `OTHER`.
    # A word has bin 1.
    levels: tuple[str, ...] = ()
    # Of a number that has only two values. They are its levels too.
    pair: tuple[float, ...] = ()

    @property
    def is_flag(self) -> bool:
        return self.pair == (0, 1)

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def title(self) -> str:
        return f"{self.column}: “{self.levels[1]}”" if self.kind == "word" else self.column

    def title_of(self, level: int | None) -> str:
        named = level is not None and self.kind != "word"
        return f"{self.column}: {self.level(level or 0)}" if named else self.title

    def level(self, code: int) -> str:
        return {MISSING: "missing", OTHER: "other"}.get(code) or self.levels[code]


@dataclass(frozen=True, slots=True, eq=False)
class Attributes:
    key: str
    each: tuple[Attribute, ...]
    # A row per row and a column per attribute.
    codes: Array
    # By the position of a number or date. NaN is missing, and so is an infinite value.
    values: dict[int, Vector]
    ordered: Array
    is_word: Array
    # Those that rules and names may use: the features, if there are any.
    usable: Array


@stage
def attributes_of(job: Job, data: Dataset) -> Attributes:
    each, codes, values = list[Attribute](), [], {}
    columns = [c for c in data.columns if c.role in _SHOWN_ROLES and c.missing < data.shown.rows]
    columns = [column for column in columns if column.note != CONSTANT or column.missing]
    for done, column in enumerate(columns):
        job.report("Looking at the columns", done / len(columns))
        cells, clustered = data.cells(column.name), column.role == "feature"
        if cells.type == "text" or (column.name in data.recipe.text and cells.text is not None):
            found = list(_words(cells, clustered, data.recipe.missing))
        elif cells.type == "category" or _numbers_classes(column, cells):
            found = [_category(cells, clustered)]
        else:
            numbers = values[len(each)] = measured(cells, data.recipe.date_order)
            found = [_number(cells, clustered, numbers)]
        each += [attribute for attribute, _ in found]
        codes += [bins for _, bins in found]
    table = np.ascontiguousarray(np.array(codes, np.uint8).reshape(-1, data.shown.rows).T)
    ordered = np.array([attribute.ordered for attribute in each], bool)
    features = np.array([attribute.clustered for attribute in each], bool)
    is_word = np.array([attribute.kind == "word" for attribute in each], bool)
    usable = features | ~features.any()
    return Attributes(data.key, tuple(each), table, values, ordered, is_word, usable)


def measured(cells: Field, date_order: str | None) -> Vector:
    numbers = numbers_of(cells, date_order)
    if cells.type == "date":
        # Days do not hold a time exactly, so it is first brought back to its millisecond.
        return np.floor(np.round(numbers * DAY_SECONDS, 3))
    infinite = np.isinf(numbers)
    return np.ascontiguousarray(np.where(infinite, np.nan, numbers) if infinite.any() else numbers)


def _numbers_classes(column: Column, cells: Field) -> bool:
    is_number = column.role == "label" and cells.type == "numeric"
    return is_number and len(cells.as_written().names) <= _MOST_CLASSES


def _number(cells: Field, clustered: bool, numbers: Vector) -> tuple[Attribute, Array]:
    edges = edges_of(numbers)
    if cells.type == "date":
        return Attribute(cells.name, "date", clustered, edges), binned(numbers, edges)
    pair = (float(np.nanmin(numbers)), float(edges[0])) if len(edges) == 1 else ()
    levels = tuple(f"{value + 0.0:.15g}" for value in pair)
    return Attribute(cells.name, "number", clustered, edges, levels, pair), binned(numbers, edges)


def _category(cells: Field, clustered: bool) -> tuple[Attribute, Array]:
    levels = levels_of(cells)
    commonest = np.argsort(-levels.counts(), kind="stable")[:OTHER]
    bins = np.full(len(levels.names) + 1, OTHER, np.uint8)
    bins[commonest], bins[-1] = np.arange(len(commonest)), MISSING
    names = tuple(levels.names.take(commonest).to_pylist())
    return Attribute(cells.name, "category", clustered, levels=names), bins[levels.codes]


def _words(
    cells: Field, clustered: bool, markers: tuple[str, ...]
) -> Iterator[tuple[Attribute, Array]]:
    """The most widespread ones. Only A to Z are folded, since SQL folds no other letters."""
    sample = words_in(sample_of(levels_of(cells)))
    words = sample.common(2)
    spread = np.bincount(sample.counts(words).indices, minlength=len(words))
    words = words.take(np.argsort(-spread, kind="stable")[: _WORDS[clustered]])
    if not len(words):
        return
    written = cells.as_written()
    # The last row stands for a missing cell.
    present = np.zeros((len(words), len(written.names) + 1), np.uint8)
    for start in range(0, len(written.names), BLOCK_CELLS):
        block = written.names[start : start + BLOCK_CELLS]
        pieces = pc.split_pattern_regex(pc.ascii_lower(block), f"[^{LETTERS}]+")
        owners = np.asarray(pc.list_parent_indices(pieces))
        found = Terms(len(block), owners, pc.list_flatten(pieces)).counts(words).tocoo()
        present[found.col, start + found.row] = 1
    marking = set(re.findall(f"[{LETTERS}]+", " ".join((*NO_CATEGORY, *markers, "none")).lower()))
    for word, held in zip(words.to_pylist(), present, strict=True):
        if held.any() and word not in marking:
            yield Attribute(cells.name, "word", clustered, levels=("", word)), held[written.codes]
