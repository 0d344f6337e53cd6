"""Many small labelled graphs, from a list of links that says which graph each is in."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Codes, Indices
from clusterdeck.engine.contract.underlying import Graphs
from clusterdeck.engine.features.columns import Role
from clusterdeck.engine.features.filters import filtered
from clusterdeck.engine.features.prepared import Builders, Dataset, assemble
from clusterdeck.engine.kinds.derived import using_rows
from clusterdeck.engine.kinds.elements import elements
from clusterdeck.engine.kinds.facts import group_traits
from clusterdeck.engine.kinds.form import Fields, Form, columns_in_roles, fields_of, filled
from clusterdeck.engine.kinds.long_form import grouped, ids_of, varies_within
from clusterdeck.engine.kinds.role_names import named_like
from clusterdeck.engine.kinds.roles import could_name
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.groups import baskets_of, sequences_of
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import counted, quoted
from clusterdeck.engine.recipe import Recipe

ONE_END_LABELLED = Problem(
    "Nodes need labels at both ends of a link, or at neither. Set source_label and target_label."
)
TWO_LABELS = Problem(
    "Node {node} has the labels {one} and {other} within one graph. Give each node of a graph an "
    "id of its own, and check graph_id."
)

_ROLES: tuple[Role, ...] = (
    *("graph_id", "source_node", "target_node"),
    *("source_label", "target_label", "link_label"),
)
_NEEDED = 3
_UNLABELLED = "(none)"


def is_graph_set(fields: Fields) -> bool:
    return all(any(could_name(fields[n]) for n in named_like(r, fields)) for r in _ROLES[:_NEEDED])


def _infer(table: Table, recipe: Recipe) -> Recipe:
    fields = fields_of(table, recipe.ignore)

    def free() -> list[str]:
        return [name for name in fields if name not in (getattr(recipe, r) for r in _ROLES)]

    for role in _ROLES:
        recipe = filled(recipe, **{role: next(iter(named_like(role, free())), None)})
    for role in _ROLES[:_NEEDED]:
        recipe = filled(recipe, **{role: next((n for n in free() if could_name(fields[n])), None)})
    # Of these, "label" and "type" may as well be a class of the whole graph.
    if recipe.link_label is None and recipe.graph_id in fields:
        graph = ids_of(fields[recipe.graph_id])[0].codes
        for name in named_like("any_label", free()):
            if varies_within(graph, fields[name]):
                return replace(recipe, link_label=name)
    return recipe


def _both_ends(fields: Fields, source: str | None, target: str | None) -> Levels:
    """The sources of all rows, then their targets."""
    return Levels.chained([ids_of(fields[str(name)])[0] for name in (source, target)]).sorted()


def _with_blank(levels: Levels, name: str) -> Levels:
    """A missing label is a label too."""
    names = pa.concat_arrays([levels.names, pa.array([name], levels.names.type)])
    return Levels(np.where(levels.codes < 0, len(names) - 1, levels.codes), names).renamed(names)


def _node_labels(node: Indices, written: Levels, ids: Levels) -> Levels:
    """A node's label need stand in only one of its rows."""
    labels = np.full(node.max() + 1, -1, np.int32)
    np.maximum.at(labels, node, written.codes)
    if len(clashes := np.flatnonzero((written.codes >= 0) & (written.codes != labels[node]))):
        at = clashes[0]
        one, other = (
            quoted(written.names[c].as_py()) for c in (written.codes[at], labels[node[at]])
        )
        raise TWO_LABELS.error(node=quoted(ids.names[ids.codes[at]].as_py()), one=one, other=other)
    return _with_blank(Levels(labels, written.names), _UNLABELLED)


def _build(key: str, source: Table, recipe: Recipe) -> Dataset:
    if bool(recipe.source_label) != bool(recipe.target_label):
        raise ONE_END_LABELLED.error()
    table = filtered(source, recipe)
    fields, length = fields_of(table), table.rows
    ids = _both_ends(fields, recipe.source_node, recipe.target_node)
    gaps = {f"with no {recipe.source_node}": ids.codes[:length] < 0}
    gaps[f"with no {recipe.target_node}"] = ids.codes[length:] < 0
    groups = grouped(fields[str(recipe.graph_id)], gaps)
    written = ids
    if recipe.source_label:
        written = _both_ends(fields, recipe.source_label, recipe.target_label)
    # Labels are compared as written: in a molecule, C is not c.
    ends = np.append(groups.rows, groups.rows + length)
    ids, written = (Levels(each.codes[ends], each.names) for each in (ids, written))
    node, graph = elements(np.tile(groups.group, 2), ids.codes)
    labels = _node_labels(node, written, ids)

    own = Levels(np.full(length, -1), ids.names[:0])
    own = _with_blank(ids_of(fields[recipe.link_label])[0] if recipe.link_label else own, "")
    directed = recipe.directed == "true"
    pairs = node.reshape(2, -1) if directed else np.sort(node.reshape(2, -1), axis=0)
    links = pd.DataFrame(np.column_stack([*pairs, own.codes[groups.rows]])).drop_duplicates()
    sources, targets, kinds = np.ascontiguousarray(links.to_numpy(np.int64).T)
    names, link_names = (tuple(each.names.to_pylist()) for each in (labels, own))
    codes: Codes = labels.codes.astype(np.int32)
    graphs = Graphs(
        graph, codes, sources, targets, kinds.astype(np.int32), names, link_names, directed
    )

    traits, count = group_traits(fields, groups, str(recipe.graph_id), recipe), groups.count
    builders: Builders = {
        "sequences": lambda: replace(
            sequences_of(f"{key}:sequences", np.arange(count), count, graph, labels),
            traits=traits,
            graphs=graphs,
        ),
        "baskets": lambda: replace(
            baskets_of(f"{key}:baskets", graph, count, labels), traits=traits
        ),
    }
    notices = [_summary(recipe), *groups.notices]
    if repeats := len(groups.rows) - len(links):
        notices.append(f"Counted once, as they repeat another: {counted(repeats, 'link')}.")
    columns = columns_in_roles(table, recipe, _ROLES)
    data = assemble(key, table, recipe, columns, notices, count, builders)
    return using_rows(data, source, groups.rows)


def _summary(recipe: Recipe) -> str:
    labels = f"{recipe.source_label} and {recipe.target_label}" if recipe.source_label else "name"
    links = "Links have no direction, unless directed is set to true." * (recipe.directed != "true")
    return (
        f"Read as a graph for each {recipe.graph_id}, with links from "
        f"{recipe.source_node} to {recipe.target_node}, and nodes labelled by {labels}. {links}"
    ).strip()


GRAPH_SET = Form(
    "graph",
    (*_ROLES, "directed"),
    _build,
    _infer,
    needed=_NEEDED,
    ways_out={"features": "Set kind to graph for one network of all links, or to table."},
)
