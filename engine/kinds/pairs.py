"""A table with a row for each pair of nodes: the links of a graph, or distances in long form."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.kinds.form import Fields, fields_of, filled, numbers_in
from clusterdeck.engine.kinds.long_form import count_pairs, ids_of, names_merged, usable_rows
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.kinds.roles import could_name, is_aside
from clusterdeck.engine.reading.levels import Levels, Text, matches
from clusterdeck.engine.reading.table import Table, unique_names
from clusterdeck.engine.recipe import Recipe

PAIR_ROLES = ("source_node", "target_node", "link_weight")
# What Gephi and its like write beside the two ends of a link.
_LINK_FACTS = {"id", "type", "label"}


@dataclass(frozen=True, slots=True, eq=False)
class Pairs:
    sources: Indices
    targets: Indices
    weights: Vector | None
    # In the order of their numbers, or else of the alphabet.
    nodes: Text
    notices: list[str]


def with_pair_roles(table: Table, recipe: Recipe) -> Recipe:
    fields = fields_of(table, recipe.ignore)
    saved_index, second = unique_names(["", ""])
    if len(fields) > 2 and second not in fields:
        fields.pop(saved_index, None)

    def free() -> list[str]:
        return [name for name in fields if name not in (getattr(recipe, r) for r in PAIR_ROLES)]

    for by_name in (True, False):
        for role in PAIR_ROLES[:2]:
            names = [name for name in free() if could_name(fields[name])]
            names = named_like(role, names) if by_name else names
            recipe = filled(recipe, **{role: next(iter(names), None)})
    numbers = [name for name in free() if fields[name].type == "numeric"]
    unnamed = [n for n in numbers if len(fields) == len(PAIR_ROLES) and not says("time", n)]
    unnamed = [name for name in unnamed if not says("period", name) and name not in _LINK_FACTS]
    unnamed = [name for name in unnamed if not is_aside(fields[name])]
    return filled(
        recipe, link_weight=next(iter(named_like("link_weight", numbers) + unnamed), None)
    )


def is_edge_list(fields: Fields) -> bool:
    """Two columns named like the ends of a link that share their values, and little else."""
    ends = [next(iter(named_like(role, fields)), "") for role in PAIR_ROLES[:2]]
    if not all(name and could_name(fields[name]) for name in ends):
        return False
    others = [name for name in fields if name not in ends and name.lower() not in _LINK_FACTS]
    others = [name for name in others if not is_aside(fields[name])]
    if len(others) > 1:
        return False
    if others and not (says("link_weight", others[0]) and fields[others[0]].type == "numeric"):
        return False
    source, target = (ids_of(fields[name])[0] for name in ends)
    shared = pc.is_in(source.names, target.names).true_count
    pairs = count_pairs(source.codes, target.codes)
    sizes = sorted([len(source.names), len(target.names)])
    # An outcome called target has two or three values, which codes for a source may share.
    coded = fields[ends[1]].type == "numeric" and (sizes[0] <= 3 or pairs < len(source.codes) / 3)
    # The two sides of a graph, such as people and clubs, share no values, so the names must do.
    two_sided = (
        [name.lower() for name in ends] == ["source", "target"]
        and fields[ends[0]].type != "numeric"
        and fields[ends[1]].type != "numeric"
        and len(target.names) > 3
        and pairs > max(sizes[0], len(source.codes) / 3)
    )
    return bool((shared > sizes[0] / 10 or two_sided) and sizes[1] > 1 and not coded)


def read_pairs(table: Table, recipe: Recipe) -> Pairs:
    fields = fields_of(table)
    (source, first), (target, second) = (ids_of(fields[getattr(recipe, r)]) for r in PAIR_ROLES[:2])
    weights = numbers_in(fields, recipe, "link_weight")
    ends, merged = names_merged(Levels.chained([source, target]).sorted())
    nodes = _in_order(ends.names)
    sources, targets = np.split(_positions(ends, nodes), 2)
    gaps = {
        f"with no {recipe.source_node}": sources < 0,
        f"with no {recipe.target_node}": targets < 0,
    }
    if weights is not None:
        gaps[f"with no {recipe.link_weight}"] = ~np.isfinite(weights)
    usable, notices = usable_rows(gaps)
    pairs = Pairs(
        sources[usable], targets[usable], None, nodes, [*first, *second, *merged, *notices]
    )
    return pairs if weights is None else replace(pairs, weights=weights[usable])


def _in_order(names: Text) -> Text:
    keys = pc.utf8_lpad(names, 32, "0") if matches(names, r"^\d+$").all() else names
    order = pc.sort_indices(pa.table([keys, names], ["a", "b"]), [(n, "ascending") for n in "ab"])
    return names.take(order)


def _positions(end: Levels, nodes: Text) -> Indices:
    return np.append(pc.index_in(end.names, nodes).to_numpy(), -1).astype(np.int64)[end.codes]
