"""SPADE files: each line has a sequence's id, a time, a number of items, and those items."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.contract.traits import Trait, Traits
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.groups import owners, sequences_of
from clusterdeck.engine.reading.levels import Levels, as_column, mask, matches
from clusterdeck.engine.reading.lines import first_to_last, list_table, text_lines
from clusterdeck.engine.reading.lists import joined
from clusterdeck.engine.reading.sample import Row
from clusterdeck.engine.reading.table import LazyFrame, Table
from clusterdeck.engine.reading.wording import quoted, skipped
from clusterdeck.engine.running.cache import content_key

BAD_SPADE = Problem(
    "The file is in SPADE's form (sequence, time, number of items, items), but line {line} is "
    "not: {text}. Correct or remove that line."
)

_LINE = r"^\S+\s+\d{1,18}\s+\d{1,9}\s+\S"
_NOTE_LINES = 4


def is_spade(rows: list[Row], asked: bool) -> bool:
    """`asked` says that sequences are wanted; else lines of one length are a table."""
    timed = [row for row in rows if len(row) > 3 and (row[1] + row[2]).isdigit()]
    sized = [row for row in timed if row[2] == str(len(row) - 3)]
    if len(sized) < max(len(rows) - _NOTE_LINES, 0.6 * len(rows), 0.9 * len(timed)):
        return False
    return asked or len(set(map(len, sized))) > 1


def read_spade(key: str, name: str, data: bytes) -> Table:
    lines = text_lines(data)
    filled, fitting = mask(pc.not_equal(lines, "")), matches(lines, _LINE)
    inside = first_to_last(fitting)
    cells = pc.ascii_split_whitespace(lines.filter(fitting))
    ids = Levels.of(pc.list_element(cells, 0))
    times, sizes = (np.asarray(pc.list_element(cells, at).cast(pa.int64())) for at in (1, 2))
    wrong = inside & filled & ~fitting & ~matches(lines, "^[#%]")
    wrong[fitting] = sizes != np.diff(cells.offsets) - 3
    if wrong.any() or not fitting.any():
        at = int(wrong.argmax())
        raise BAD_SPADE.error(line=at + 1, text=quoted(lines[at].as_py()))

    order = np.lexsort((times, ids.codes))
    cases, times = ids.codes[order].astype(np.int64), times[order]
    first = np.append(True, (np.diff(cases) != 0) | (np.diff(times) != 0))
    members = pc.list_slice(cells.take(order), 3)
    element = (np.cumsum(first) - 1)[owners(np.asarray(members.offsets, dtype=np.int64))]
    items = Levels.of(members.flatten()).sorted()
    key, count = content_key(key, "sequences"), len(ids.names)
    found = sequences_of(key, cases[first], count, element, items, times[first].astype(float))
    named = Trait("sequence", np.arange(count, dtype=np.int32), tuple(ids.names.to_pylist()))
    traits = Traits({named.name: lambda: named}, named.name, rows=np.arange(count))
    found = replace(found, traits=traits)

    steps = joined(found.element_starts, pa.array(found.names, lines.type).take(found.items), ", ")
    notices = [
        *skipped(int((~filled).sum()), "empty line"),
        *skipped(int((filled & ~fitting).sum()), "line", "of comments or notes"),
    ]
    table = list_table(name, joined(found.case_starts, steps, " → "), found, notices)
    return replace(table, shown=LazyFrame.of(table.frame.assign(sequence=as_column(ids.names))))
