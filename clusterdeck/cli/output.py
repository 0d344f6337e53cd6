"""Results go to standard output or a file, and progress to a terminal's standard error."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from clusterdeck.cli.description import printable
from clusterdeck.engine.export.delimited import csv_text
from clusterdeck.engine.export.files import format_of, write_table
from clusterdeck.engine.export.tables import chunks_of
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.remote import connect
from clusterdeck.engine.running.jobs import Job

CANNOT_WRITE = Problem("Could not write {path}: {reason}.")
ONE_FILE = Problem("{path} is named twice. Give each file a name of its own.")
SAME_FILE = Problem("{flag} would replace the input file {path}. Choose another name.")


def deliver(table: pd.DataFrame, out: Path | None) -> None:
    if out:
        write_table(table, out)
    else:
        print_table(table)


def print_table(table: pd.DataFrame) -> None:
    if sys.stdout.isatty():
        print(aligned(table))
    else:
        sys.stdout.writelines(text.replace("\r\n", "\n") for text in csv_text(chunks_of(table)))


def aligned(table: pd.DataFrame) -> str:
    return "\n".join(map(printable, table.to_string(index=False).split("\n")))


@contextlib.contextmanager
def progress(scheduler: str | None = None) -> Iterator[Job]:
    executor = connect(scheduler)
    if not sys.stderr.isatty():
        yield Job(executor=executor)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Working", total=1)
        yield Job(
            on_progress=lambda p: bar.update(task, description=p.text, completed=p.share or 0),
            executor=executor,
        )


def check_out(arguments: Namespace, may_be_image: bool = False) -> None:
    """Refuse before the slow part, not after it."""
    if (out := arguments.out) and not (may_be_image and out.suffix.lower() == ".png"):
        format_of(out)
    check_targets(arguments, "out")


def check_targets(arguments: Namespace, *names: str) -> None:
    """Each of these flags, if given, must name a file of its own in a folder that exists."""
    paths = {name: path for name, path in vars(arguments).items() if isinstance(path, Path)}
    for name in filter(paths.__contains__, names):
        for other in paths.keys() - {name}:
            spare_input(paths[name], paths[other], f"--{name}")
            if paths[name].resolve() == paths[other].resolve():
                raise ONE_FILE.error(path=paths[name])
        if not paths[name].parent.is_dir():
            raise CANNOT_WRITE.error(path=paths[name], reason="its folder does not exist")


def spare_input(path: Path, source: Path, flag: str) -> None:
    if path.exists() and source.exists() and path.samefile(source):
        raise SAME_FILE.error(flag=flag, path=path)
