"""`clusterdeck recommend`: additions to a basket, or how often such additions are right."""

import json
import sys
import textwrap
from argparse import ArgumentParser, Namespace

import pandas as pd

from clusterdeck.cli import flags
from clusterdeck.cli.description import printable
from clusterdeck.cli.inputs import grouped
from clusterdeck.cli.output import check_out, deliver, progress
from clusterdeck.engine import registry
from clusterdeck.engine.patterns.using.hits import HitRate
from clusterdeck.engine.patterns.using.segments import position
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results.recommender import Recommender, as_text
from clusterdeck.engine.results.wide import wide_recommender
from clusterdeck.engine.running.jobs import Job

NOTHING_ASKED = Problem("Give a basket with --basket, or ask for --hit-rate.")

_WIDTH = 96


def declare(command: ArgumentParser, words: list[str]) -> None:
    # Here --basket is the items, and takes the place of the flag for the column.
    command.conflict_handler = "resolve"
    flags.add_file(command)
    flags.add_params(command, "rules", registry.find("rules").params)
    flags.add_out(command)
    flags.add_json(command)
    flags.add_clusters(command)
    add = command.add_argument_group("recommending").add_argument
    add("--basket", dest="items", action="append", metavar="A,B", help="the items in the basket")
    add("--basket-column", dest="basket", metavar="COLUMN", help="the column of basket ids")
    add("--additions", metavar="N", help="how many items to suggest (default: 5)")
    add("--by", metavar="COLUMN", help="the column of segments; with --clusters, the clusters")
    add("--segment", metavar="V", help="recommend from this segment's own rules")
    add("--for-customer", metavar="ID", help="recommend from the segment of this customer")
    add("--hit-rate", action="store_true", help="test on held-out baskets, beside popularity")
    add("--check-share", metavar="V", help="the share of the baskets to hold out (default: 0.3)")
    add("--check-later", metavar="COLUMN", nargs="?", const=True, help="hold out the latest")
    add("--check-seed", metavar="V", help="draws the held-out baskets and the hidden items")


def execute(arguments: Namespace) -> None:
    share, later, seed = arguments.check_share, arguments.check_later, arguments.check_seed
    is_tried = arguments.hit_rate or any(each is not None for each in (share, later, seed))
    if arguments.items is None and not is_tried:
        raise NOTHING_ASKED.error()
    check_out(arguments)
    additions, trial, count = None, None, arguments.additions
    with progress() as job:
        found = _recommender(job, arguments)
        segment = found.segment_of(arguments.segment, arguments.for_customer)
        if arguments.items is not None:
            additions = found.recommend(_basket(found, arguments.items), count, segment=segment)
        if is_tried:
            trial = found.hit_rate(count, segment=segment, held_out=share, later=later, seed=seed)
    if arguments.out or not arguments.json:
        if additions is not None:
            deliver(as_text(additions), arguments.out)
        elif trial:
            deliver(trial.to_frame(), arguments.out)
    if arguments.json:
        _print_json(found, segment, additions, trial)
    else:
        _print_remarks(found, segment, trial)


def _recommender(job: Job, arguments: Namespace) -> Recommender:
    by = arguments.by or ("cluster" if arguments.clusters else None)
    return wide_recommender(job, grouped(job, arguments), flags.params_of(arguments), by)


def _basket(found: Recommender, texts: list[str]) -> list[str]:
    """An item's whole name may hold commas."""
    known = found.result.input.names
    lists = (flags.names(text) if position(known, text) is None else [text] for text in texts)
    return [name for names in lists for name in names if name]


def _print_json(
    found: Recommender, segment: str | None, additions: pd.DataFrame | None, trial: HitRate | None
) -> None:
    summary = {
        "params": found.result.params,
        "segment": segment,
        "additions": None if additions is None else additions.to_dict("records"),
        "hit_rate": trial and trial.describe(),
        "notices": found.result.notices,
    }
    print(json.dumps(summary, indent=2))


def _print_remarks(found: Recommender, segment: str | None, trial: HitRate | None) -> None:
    """Beside the table, so that a pipe gets only that."""
    params = found.result.params
    lines = [
        f"{len(found.result):,} rules at minsup {params['minsup']}, minconf {params['minconf']}."
    ]
    lines += [f"Segment: {segment}."] * (segment is not None)
    lines += [*found.result.outcome.notices, *([trial.text, *trial.notices] if trial else [])]
    for line in dict.fromkeys(lines):
        print(textwrap.fill(printable(line), _WIDTH), file=sys.stderr)
