"""Results go to standard output or a file, and progress to a terminal's standard error."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from clusterdeck.cli.description import printable
from clusterdeck.engine.export.tables import frame_csv
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.problems import Problem

CANNOT_WRITE = Problem("Could not write {path}: {reason}.")
SAME_FILE = Problem("{flag} would replace the input file {path}. Choose another name.")
NOT_CSV = Problem("--out writes CSV, or PNG for an image's clusters, not {suffix}. Use .csv.")

_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".gz", ".zip", ".tsv", ".jpg", ".jpeg")


def deliver(table: pd.DataFrame, out: Path | None) -> None:
    if out:
        write(out, frame_csv(table))
    else:
        print_table(table)


def print_table(table: pd.DataFrame) -> None:
    if sys.stdout.isatty():
        print(aligned(table))
    else:
        sys.stdout.writelines(chunk.replace("\r\n", "\n") for chunk in frame_csv(table))


def aligned(table: pd.DataFrame) -> str:
    return "\n".join(map(printable, table.to_string(index=False).split("\n")))


@contextlib.contextmanager
def progress() -> Iterator[Job]:
    if not sys.stderr.isatty():
        yield Job()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Working", total=1)
        yield Job(
            on_progress=lambda p: bar.update(task, description=p.text, completed=p.share or 0)
        )


def check_out(arguments: Namespace, may_be_image: bool = False) -> None:
    """Refuse before the slow part, not after it."""
    out: Path | None = arguments.out
    if out is None:
        return
    for name, source in vars(arguments).items():
        if isinstance(source, Path) and name != "out":
            spare_input(out, source, "--out")
    if out.suffix.lower() in _OTHER_FORMATS + (".png",) * (not may_be_image):
        raise NOT_CSV.error(suffix=out.suffix)
    if not out.parent.is_dir():
        raise CANNOT_WRITE.error(path=out, reason="its folder does not exist")


def spare_input(path: Path, source: Path, flag: str) -> None:
    if path.exists() and source.exists() and path.samefile(source):
        raise SAME_FILE.error(flag=flag, path=path)


def write(path: Path, chunks: Iterable[str]) -> None:
    with writing(path), path.open("w", encoding="utf-8", newline="") as out:
        out.writelines(chunks)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CANNOT_WRITE.error(path=path, reason=error.strerror) from error
