"""A matrix of distances or similarities, with a row for each thing that it compares."""

from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes, Indices, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.features.columns import Column, Role
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.names import says_label
from clusterdeck.engine.features.prepared import Builders, Dataset, assemble
from clusterdeck.engine.features.principal import LARGEST
from clusterdeck.engine.kinds.coordinates import classical_scaling
from clusterdeck.engine.kinds.derived import view_table
from clusterdeck.engine.kinds.form import Form, filled
from clusterdeck.engine.kinds.long_form import id_column
from clusterdeck.engine.kinds.pairs import PAIR_ROLES, read_pairs, with_pair_roles
from clusterdeck.engine.kinds.role_names import says
from clusterdeck.engine.kinds.square import square_in
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, quoted
from clusterdeck.engine.recipe import Recipe

NOT_SQUARE = Problem(
    "{name} has {rows:,} rows and {columns:,} number columns, but a matrix has a column for each "
    "of its rows, and at least two. Ignore the other columns, or set kind to table."
)
PAIR_MISSING = Problem(
    "There is no finite value for {count}, such as {first} and {second}. Fill them in; or, if "
    "only linked pairs are given, set kind to graph."
)
NEGATIVE_DISTANCE = Problem(
    "A distance cannot be negative, but {first} and {second} have {value:g}. If these are "
    "similarities, set larger_is to closer."
)
OUT_OF_RANGE = Problem("The matrix has values as large as {value:g}. Divide it by a constant.")

_SAMPLED_ROWS = 300


def larger_is(values: Matrix) -> str:
    """Whether these are similarities. A thing is as like itself as anything can be."""
    _, own, others = _sample(values)
    known = others[np.isfinite(others)]
    if not len(known):
        return "farther"
    signed = (known < -1e-9 * np.abs(known).max()).any()
    alike = signed or (own > np.median(known)).mean() > 1 / 2
    return "closer" if alike or is_adjacency(values) else "farther"


def is_adjacency(values: Matrix) -> bool:
    """Things at distance 0 are equally far from all others. Unlinked nodes of a graph are not."""
    rows, own, others = _sample(values)
    known = others[np.isfinite(others)]
    first, second = np.nonzero(others[:, rows] == 0)
    if not (len(first) and known.min() == 0 < known.max() and (known == 0).mean() > 0.1):
        return False
    gaps = np.abs(others[first[:_SAMPLED_ROWS]] - others[second[:_SAMPLED_ROWS]])
    unlike = (gaps > known[known > 0].mean() / 2).any(axis=1)
    return bool(unlike.mean() > 1 / 2 > (own > 0).mean())


def _sample(values: Matrix) -> tuple[Indices, Vector, Matrix]:
    """Some rows, their cells on the diagonal, and their other cells from either triangle."""
    rows = np.arange(0, len(values), -(-len(values) // _SAMPLED_ROWS))
    others = np.fmax(values[rows], values[:, rows].T)
    others[np.arange(len(rows)), rows] = np.nan
    return rows, values[rows, rows], np.where(np.isinf(others), np.nan, others)


def _magnitude(values: Matrix) -> float:
    return float(max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)))


def _whole(values: Matrix, names: list[str]) -> tuple[Matrix, list[str]]:
    """Symmetric, and known everywhere off the diagonal. Overwrites `values`."""
    values[np.isinf(values)] = np.nan
    if (largest := _magnitude(values)) > LARGEST:
        raise OUT_OF_RANGE.error(value=largest)
    if np.array_equal(values, values.T):
        return np.ascontiguousarray(values.T), []
    notices = []
    below = np.tri(len(values), k=-1, dtype=bool)
    for half, other in ((below, below.T), (below.T, below)):
        # scipy and spreadsheets pad a triangle with zeros.
        if not np.nan_to_num(values[half]).any() and np.nan_to_num(values[other]).any():
            values[half] = np.nan
            notices.append("Only one triangle is given, and is mirrored.")
    low, high = np.fmin(values, values.T), np.fmax(values, values.T)
    if len(gaps := np.argwhere(np.isnan(low) & below)):
        second, first = (quoted(names[at]) for at in gaps[0])
        raise PAIR_MISSING.error(count=counted(len(gaps), "pair"), first=first, second=second)
    high -= low
    if uneven := np.count_nonzero(high > 1e-9 * largest) // 2:
        notices.append(
            f"The two directions differ for {counted(int(uneven), 'pair')}, by up to "
            f"{np.fmax.reduce(high, axis=None):.3g}. Their mean is used."
        )
    low += high / 2
    return np.ascontiguousarray(low), notices


def _distances(values: Matrix, names: list[str], recipe: Recipe) -> tuple[Matrix, list[str]]:
    values, notices = _whole(values, names)
    own = np.diagonal(values).copy()
    top = np.fmax.reduce(values, axis=None)
    slack = 1e-9 * _magnitude(values)
    if recipe.larger_is == "farther":
        summary = "Read as distances. If they are similarities, set larger_is to closer."
        if off := int(np.count_nonzero(np.abs(own) > slack)):
            notices.append(f"The diagonal is set to 0, which it was not in {counted(off, 'row')}.")
        np.fill_diagonal(values, 0)
        if values.min() < -slack:
            at = np.unravel_index(values.argmin(), values.shape)
            first, second = (quoted(names[each]) for each in at)
            raise NEGATIVE_DISTANCE.error(first=first, second=second, value=values[at])
        return values.clip(0, out=values), [summary, *notices]
    squared = own[:, None] + own - 2 * values
    if (squared >= -slack).all():
        values, rule = np.sqrt(squared.clip(0)), "√(s(a,a) + s(b,b) − 2 s(a,b))"
    else:
        values, rule = top - values, f"{top:.6g} − s(a,b)"
    np.fill_diagonal(values, 0)
    summary = (
        f"Read as similarities s, and the distance from a to b as {rule}. If they are distances, "
        "set larger_is to farther."
    )
    return values, [summary, *notices]


def axes(key: str, points: Matrix) -> Features:
    return Features.of(key, points, tuple(f"axis {n}" for n in range(1, points.shape[1] + 1)))


def _features(key: str, distances: Matrix, classes: Codes | None) -> Features:
    points = classical_scaling(distances)
    rows = _sample(distances)[0]
    mimicked = np.linalg.norm(points[rows, None] - points[rows], axis=2)
    given = distances[np.ix_(rows, rows)]
    error = np.linalg.norm(mimicked - given) / (np.linalg.norm(given) or 1)
    notice = (
        f"Maps, and methods that need coordinates, use {points.shape[1]} from classical scaling, "
        f"whose distances are off by about {error:.0%}."
    )
    return replace(axes(key, points), distances=distances, classes=classes, notices=(notice,))


def _dataset(
    key: str, table: Table, recipe: Recipe, distances: Matrix, roles: dict[str, Role]
) -> Dataset:
    def role(name: str) -> Role:
        known = name in recipe.labels or (says_label(name) and name not in recipe.ignore)
        return roles.get(name, "label" if known else "ignored")

    columns = tuple(Column(f.name, f.type, role(f.name), f.missing, "") for f in table.fields)
    label = next((field for field in table.fields if role(field.name) == "label"), None)
    classes = label.states().codes if label else None
    builders: Builders = {"features": lambda: _features(f"{key}:features", distances, classes)}
    return assemble(key, table, recipe, columns, [], len(distances), builders)


def _infer_square(table: Table, recipe: Recipe) -> Recipe:
    square = None if recipe.larger_is else square_in(table, recipe)
    return filled(recipe, larger_is=square and larger_is(square.values))


def _from_square(key: str, table: Table, recipe: Recipe) -> Dataset:
    table = filtered(table, recipe)
    if (square := square_in(table, recipe)) is None or len(square.values) < 2:
        columns = sum(field.type == "numeric" for field in table.fields)
        raise NOT_SQUARE.error(name=table.name, rows=table.rows, columns=columns)
    distances, notices = _distances(square.values, square.names, recipe)
    roles: dict[str, Role] = dict.fromkeys(square.columns, "value")
    if not len(distances) == table.rows == len(square.columns):
        return _named_rows(key, table, recipe, pd.Series(square.names), distances, notices)
    roles |= {square.name_column: "id"} if square.name_column else {}
    return _dataset(
        key, replace(table, notices=(*table.notices, *notices)), recipe, distances, roles
    )


def _infer_pairs(table: Table, recipe: Recipe) -> Recipe:
    recipe = with_pair_roles(table, recipe)
    name = (recipe.link_weight or "").lower()
    alike = not says("length", name) and ("simil" in name or "corr" in name)
    return filled(recipe, larger_is="closer" if alike else "farther")


def _from_pairs(key: str, table: Table, recipe: Recipe) -> Dataset:
    table = filtered(table, recipe)
    pairs = read_pairs(table, recipe)
    size = len(pairs.nodes)
    limits.check_shape(size, size)
    cells = pairs.sources * size + pairs.targets
    with np.errstate(invalid="ignore"):
        values = np.bincount(cells, pairs.weights, size**2) / np.bincount(cells, minlength=size**2)
    distances, notices = _distances(values.reshape(size, size), pairs.nodes.to_pylist(), recipe)
    ends = f"{recipe.source_node} and {recipe.target_node}"
    summary = f"Each line gives the {recipe.link_weight} of its {ends}."
    notices = [summary, *pairs.notices, *notices]
    return _named_rows(key, table, recipe, id_column(pairs.nodes), distances, notices)


def _named_rows(
    key: str, table: Table, recipe: Recipe, names: pd.Series, distances: Matrix, notices: list[str]
) -> Dataset:
    """For a table whose own rows are not the things that it compares."""
    view = view_table(
        key, table, names.to_frame("name"), {}, pd.DataFrame(index=names.index), notices
    )
    return _dataset(key, view, recipe, distances, {"name": "id"})


MATRIX = Form("row", ("larger_is",), _from_square, _infer_square)
PAIRED_MATRIX = Form("row", (*PAIR_ROLES, "larger_is"), _from_pairs, _infer_pairs, needed=3)
