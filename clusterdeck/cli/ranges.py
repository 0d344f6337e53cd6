"""What `sweep`, `stable` and `flow` share: a table over the parameters that were given a range."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

import pandas as pd

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import loaded
from clusterdeck.cli.output import check_out, deliver, progress
from clusterdeck.engine import registry
from clusterdeck.engine.sweep import is_list


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words)
    flags.add_file(command)
    flags.add_out(command)
    flags.add_scheduler(command)


def tabulate(arguments: Namespace, build: Callable[..., pd.DataFrame]) -> None:
    check_out(arguments)
    declared, texts = registry.find(arguments.method).params, flags.params_of(arguments)
    given = {
        name: text if is_list(declared[name]) else flags.swept(text) for name, text in texts.items()
    }
    with progress(arguments.scheduler) as job:
        table = build(job, loaded(arguments), arguments.method, given)
    deliver(table, arguments.out)
