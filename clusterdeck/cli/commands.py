"""What each command does. Results go to standard output, progress to a terminal's error."""

import contextlib
import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from clusterdeck.cli.arguments import map_of, params_of, settings_of, swept
from clusterdeck.cli.description import print_description, print_notices, printable
from clusterdeck.engine import dataset, registry, results
from clusterdeck.engine import sweep as sweeps
from clusterdeck.engine.export.tables import frame_csv, pattern_table, result_csv
from clusterdeck.engine.features import stored
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.results import ClusterResult, MapResult, PatternResult, Result

CANNOT_WRITE = Problem("Could not write {path}: {reason}.")
CANNOT_PLACE = Problem("--place goes without --table, and with a map: {maps}.")
SAME_FILE = Problem("{flag} would replace the input file {path}. Choose another name.")
NOT_CSV = Problem("--out writes CSV, or PNG for an image's clusters, not {suffix}. Use .csv.")

_LISTED = 20
_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".gz", ".zip", ".tsv", ".jpg", ".jpeg")


def serve(arguments: Namespace) -> None:
    from clusterdeck.web.serve import serve

    recipe = _recipe(arguments)
    serve(arguments.file, recipe, arguments.host, arguments.port, not arguments.no_browser)


def inspect(arguments: Namespace) -> None:
    recipe = _recipe(arguments)
    table = dataset.read(arguments.file, dataset.reading_kind(recipe), None, recipe.reading)
    print_description(_recorded(dataset.prepare(table, recipe), arguments), arguments, table)


def run(arguments: Namespace) -> None:
    as_image = arguments.out is not None and arguments.out.suffix.lower() == ".png"
    if arguments.place and (registry.FAMILIES[arguments.method] != "maps" or arguments.table):
        raise CANNOT_PLACE.error(maps=", ".join(registry.names("maps")))
    _check_out(arguments, may_be_image=not arguments.table)
    if arguments.save:
        _spare_input(arguments.save, arguments.file, "--save")
    with _job() as job:
        result = _result(job, arguments)
        if arguments.save:
            from clusterdeck.cli import analysis

            analysis.save(result, arguments)
        table = result.table(arguments.table) if arguments.table else None
        if arguments.place:
            table = cast("MapResult", result).place(arguments.place)
        if table is not None and not (arguments.out or arguments.json):
            _print_table(table)
            return
        scores = dict(result.scores)
    if as_image:
        if not isinstance(result, ClusterResult):
            raise NOT_CSV.error(suffix=".png")
        with _writing(arguments.out):
            result.to_image().save(arguments.out)
    elif arguments.out:
        _write(arguments.out, result_csv(result) if table is None else frame_csv(table))
    if not arguments.json:
        _print_result(result)
        return
    notes = {name: note for name in scores if (note := result.scores.note(name))}
    summary = {"method": result.method, "params": result.params, "count": result.count}
    summary |= {"scores": scores, "notices": result.notices}
    print(json.dumps(summary | {"score_notes": notes, "tables": result.tables}, indent=2))


def _result(job: Job, arguments: Namespace) -> Result[Any]:
    data, given = _load(arguments), params_of(arguments)
    if not arguments.on:
        return results.run(job, data, arguments.method, given)
    mapped = cast("MapResult", results.run(job, data, *map_of(arguments.on)))
    return mapped.cluster(arguments.method, **given)


def _print_result(result: Result[Any]) -> None:
    given = {name: value for name, value in result.params.items() if value is not None}
    print(result.method, *(f"{name}={value}" for name, value in given.items()))
    for name, score in result.scores.items():
        text = "not defined" if score is None else f"{score:.6g}" if type(score) is float else score
        note = result.scores.note(name)
        print(f"{name}: {text}", *[f"({note})"] * bool(note))
    if isinstance(result, ClusterResult):
        more = ["..."] if result.count > _LISTED else []
        print("sizes:", *result.outcome.sizes[:_LISTED], *more)
    if isinstance(result, PatternResult) and len(result):
        table = pattern_table(result, np.arange(min(len(result), _LISTED)))
        print(f"\nThe {len(table)} most frequent:\n{_aligned(table)}")
    if result.tables:
        print("tables, for --table:", *result.tables)
    print_notices(result.notices)


def sweep(arguments: Namespace) -> None:
    _check_out(arguments)
    declared, texts = registry.find(arguments.method).params, params_of(arguments)
    given = {name: text if declared[name].read else swept(text) for name, text in texts.items()}
    with _job() as job:
        table = sweeps.sweep(job, _load(arguments), arguments.method, given, arguments.scores)
    if arguments.out:
        _write(arguments.out, frame_csv(table))
    else:
        _print_table(table)


def assign(arguments: Namespace) -> None:
    from clusterdeck.cli import analysis

    _check_out(arguments)
    with _job() as job:
        found = analysis.assign(job, arguments)
    table = found.source_rows() if arguments.source_rows else found.to_frame()
    if arguments.out:
        _write(arguments.out, frame_csv(table))
    elif not arguments.json:
        _print_table(table)
    said = sys.stdout if arguments.out or arguments.json else sys.stderr
    analysis.print_assignment(found, arguments.json, said)


def replay(arguments: Namespace) -> int:
    from clusterdeck.cli import analysis

    with _job() as job:
        saved, found = analysis.replay(job, arguments)
    analysis.print_replay(saved, found, arguments.json)
    return 0 if found.reproduced else 1


def verdict(arguments: Namespace) -> None:
    from clusterdeck.cli.verdict import report

    with _job() as job:
        show = report(job, cast("ClusterResult", _result(job, arguments)), arguments)
    show()


def _print_table(table: pd.DataFrame) -> None:
    if sys.stdout.isatty():
        print(_aligned(table))
    else:
        sys.stdout.writelines(chunk.replace("\r\n", "\n") for chunk in frame_csv(table))


def _aligned(table: pd.DataFrame) -> str:
    return "\n".join(map(printable, table.to_string(index=False).split("\n")))


def _load(arguments: Namespace) -> dataset.Dataset:
    return _recorded(dataset.load(arguments.file, _recipe(arguments)), arguments)


def _recorded(data: dataset.Dataset, arguments: Namespace) -> dataset.Dataset:
    if path := getattr(arguments, "save_recipe", None):
        _spare_input(path, arguments.file, "--save-recipe")
        stored.save_recipe(data, path)
    return data


def _recipe(arguments: Namespace) -> Recipe:
    saved = stored.load_recipe(arguments.recipe) if arguments.recipe else Recipe()
    return saved.changed(**settings_of(arguments))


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


def _check_out(arguments: Namespace, may_be_image: bool = False) -> None:
    """Refuse before the slow part, not after it."""
    out: Path | None = arguments.out
    if out is None:
        return
    for source in filter(None, map(vars(arguments).get, ("file", "place", "analysis"))):
        _spare_input(out, source, "--out")
    if out.suffix.lower() in _OTHER_FORMATS + (".png",) * (not may_be_image):
        raise NOT_CSV.error(suffix=out.suffix)
    if not out.parent.is_dir():
        raise CANNOT_WRITE.error(path=out, reason="its folder does not exist")


def _spare_input(path: Path, source: Path, flag: str) -> None:
    if path.exists() and source.exists() and path.samefile(source):
        raise SAME_FILE.error(flag=flag, path=path)


def _write(path: Path, chunks: Iterable[str]) -> None:
    with _writing(path), path.open("w", encoding="utf-8", newline="") as out:
        out.writelines(chunks)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CANNOT_WRITE.error(path=path, reason=error.strerror) from error
