"""What each command does. Results go to standard output, progress to a terminal's error."""

import contextlib
import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from clusterdeck.cli.arguments import params_of, recipe_of, swept
from clusterdeck.cli.description import print_description, print_notices
from clusterdeck.engine import dataset, registry, results
from clusterdeck.engine import sweep as sweeps
from clusterdeck.engine.export.tables import frame_csv, pattern_table, result_csv
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult, PatternResult

CANNOT_WRITE = Problem("Could not write {path}: {reason}.")
SAME_FILE = Problem("--out would replace the input file {path}. Choose another name.")
NOT_CSV = Problem("--out writes CSV, so its name cannot end in {suffix}. Use .csv.")

_LISTED = 20
_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".gz", ".zip", ".tsv")


def serve(arguments: Namespace) -> None:
    from clusterdeck.web.serve import serve

    recipe = recipe_of(arguments)
    serve(arguments.file, recipe, arguments.host, arguments.port, not arguments.no_browser)


def inspect(arguments: Namespace) -> None:
    print_description(_load(arguments), arguments)


def run(arguments: Namespace) -> None:
    _check_out(arguments)
    with _job() as job:
        result = results.run(job, _load(arguments), arguments.method, params_of(arguments))
        scores = dict(result.scores)
    if arguments.out:
        _write(arguments.out, result_csv(result))
    if arguments.json:
        summary = {"method": result.method, "params": result.params, "count": result.count}
        print(json.dumps(summary | {"scores": scores, "notices": result.notices}, indent=2))
        return

    print(result.method, *(f"{name}={value}" for name, value in result.params.items()))
    for name, score in scores.items():
        print(f"{name}: {'not defined' if score is None else score}")
    if isinstance(result, ClusterResult):
        more = ["..."] if result.count > _LISTED else []
        print("sizes:", *result.outcome.sizes[:_LISTED], *more)
    if isinstance(result, PatternResult) and len(result):
        table = pattern_table(result, np.arange(min(len(result), _LISTED)))
        print(f"\nThe {len(table)} most frequent:\n{table.to_string(index=False)}")
    print_notices(result.notices)


def sweep(arguments: Namespace) -> None:
    _check_out(arguments)
    declared, texts = registry.find(arguments.method).params, params_of(arguments)
    given = {name: text if declared[name].read else swept(text) for name, text in texts.items()}
    with _job() as job:
        table = sweeps.sweep(job, _load(arguments), arguments.method, given, arguments.scores)
    if arguments.out:
        _write(arguments.out, frame_csv(table))
    elif sys.stdout.isatty():
        print(table.to_string(index=False))
    else:
        table.to_csv(sys.stdout, index=False, lineterminator="\n")


def _load(arguments: Namespace) -> dataset.Dataset:
    return dataset.load(arguments.file, recipe_of(arguments))


@contextlib.contextmanager
def _job() -> Iterator[Job]:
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


def _check_out(arguments: Namespace) -> None:
    """Refuse before the slow part, not after it."""
    out: Path | None = arguments.out
    if out is None:
        return
    if out.exists() and arguments.file.exists() and out.samefile(arguments.file):
        raise SAME_FILE.error(path=out)
    if out.suffix.lower() in _OTHER_FORMATS:
        raise NOT_CSV.error(suffix=out.suffix)
    if not out.parent.is_dir():
        raise CANNOT_WRITE.error(path=out, reason="its folder does not exist")


def _write(path: Path, chunks: Iterable[str]) -> None:
    try:
        with path.open("w", encoding="utf-8", newline="") as out:
            out.writelines(chunks)
    except OSError as error:
        raise CANNOT_WRITE.error(path=path, reason=error.strerror) from error
