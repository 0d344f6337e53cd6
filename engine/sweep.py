"""One method at many settings, as a table."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import run

MAX_SETTINGS = 10_000

NOTHING_TO_SWEEP = Problem("Give several values for at least one parameter: {known}.")
NO_VALUES = Problem("The range of {name} is empty. Give at least one value.")
TOO_MANY_SETTINGS = Problem(
    f"A sweep takes at most {MAX_SETTINGS:,} settings. Use a larger step or a shorter range."
)
UNKNOWN_SCORE = Problem("{method} has no score called {name!r}. Use {known}.")


def sweep(
    job: Job, data: Dataset, name: str, given: Mapping[str, object], scores: Sequence[str] | None
) -> pd.DataFrame:
    """A row for each combination of the parameters that were given several values."""
    declared = registry.find(name).params
    # Constraints and centres are lists by nature.
    held = [parameter for parameter, spec in declared.items() if spec.read]
    swept = {
        parameter: list(itertools.islice(values, MAX_SETTINGS + 1))
        for parameter, values in given.items()
        if isinstance(values, Iterable) and not isinstance(values, str) and parameter not in held
    }
    if not swept:
        raise NOTHING_TO_SWEEP.error(known=", ".join(declared))
    for parameter, values in swept.items():
        if not values:
            raise NO_VALUES.error(name=parameter)
    total = math.prod(map(len, swept.values()))
    if total > MAX_SETTINGS:
        raise TOO_MANY_SETTINGS.error()

    # The sweep's own progress is the one to show, not that of each setting.
    quiet = replace(job, on_progress=lambda _: None)
    rows = []
    for done, setting in enumerate(itertools.product(*swept.values())):
        job.report(f"Setting {done + 1:,} of {total:,}", done / total)
        result = run(quiet, data, name, {**given, **dict(zip(swept, setting, strict=True))})
        row: dict[str, object] = {parameter: result.params[parameter] for parameter in swept}
        for score in result.sweep_scores if scores is None else scores:
            if score not in result.scores:
                raise UNKNOWN_SCORE.error(method=name, name=score, known=", ".join(result.scores))
            value = result.scores[score]
            row[score] = math.nan if value is None else value
        rows.append(row)
    return pd.DataFrame(rows)
