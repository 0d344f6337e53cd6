"""Print every ratio with its quality figure, as a Markdown table."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Row

_FILES = sorted(Path(__file__).parent.glob("[a-z]*.py"))
SUITES = [file.stem for file in _FILES if "\ndef measure(" in file.read_text("utf-8")]


def line(row: Row) -> str:
    peer = ["", "", ""]
    if row.peer_seconds is not None:
        peer = [row.peer, f"{row.peer_seconds:.3g} s", f"{row.peer_seconds / row.seconds:.1f}x"]
    cells = [row.work, f"{row.seconds:.3g} s", *peer, row.target, row.quality]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    suites = parser.parse_args().suites or SUITES
    print("| Work | clusterdeck | Peer | Peer's time | Ratio | Target | Quality |")
    print("|---" * 7 + "|")
    for suite in suites:
        for row in import_module(f"benchmarks.{suite}").measure():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
