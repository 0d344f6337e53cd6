"""The full table's file, and what its summary makes of each kind of figure."""

import pytest

from benchmarks.table import figures
from benchmarks.table.figures import OURS, STOPPED, TOLD, Cell, Figure
from benchmarks.table.summary import summary

CELL = Cell("dbscan", "python", 1000, "narrow")


def test_figures_come_back_from_their_file(tmp_path):
    cells = {CELL: [Figure(OURS, 0.5, 250, "1,446 found"), Figure("a, b", None, None, "failed: x")]}
    figures.write(tmp_path / "table.csv", cells.items())
    assert figures.read(tmp_path / "table.csv") == cells


@pytest.mark.parametrize(
    ("ours", "others", "entry"),
    [
        ("ARI 0.90", [], "0.5, 250"),
        ("ARI 0.90", [Figure("peer", 1.5, 9, "ARI 0.91")], "0.5, 250, 3.0x"),
        ("ARI 0.90", [Figure("peer", 1.5, 9, "ARI 0.95")], "0.5, 250, 3.0x†"),
        ("1,446 found", [Figure("peer", 10, 9, "1,446 found")], "0.5, 250, 20x"),
        ("1,446 found", [Figure("peer", 10, 9, "1,447 found")], "0.5, 250, 20x†"),
        ("1,446 found", [Figure("peer", 2, None, STOPPED)], "0.5, 250, > 4.0x"),
        ("ARI 0.90", [Figure("peer", 0.2, 9, "ARI 0.90")], "0.5, 250, **0.4x**"),
        ("ARI 0.90", [Figure(TOLD, 0.1), Figure("peer", 0.2, 9, "ARI 0.90")], "0.5, 250, 2.0x"),
        ("ARI 0.90", [Figure("peer", None, None, "failed: memory")], "0.5, 250, peer fails"),
    ],
)
def test_the_summary_shows_where_we_are_slower_or_worse(ours, others, entry):
    assert f" | {entry} | " in summary({CELL: [Figure(OURS, 0.5, 250, ours), *others]})
