"""A result's scores, each computed on first use, and each with how to read it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.contract.method import Sampled
from clusterdeck.engine.running.jobs import Job

Value = float | list[float] | None


@dataclass(frozen=True, slots=True)
class Score:
    compute: Callable[[], Value | Sampled]
    # Plain counts have no label: a page shows them in its own way.
    label: str = ""
    # Which way is better, and how noise rows count.
    reading: str = ""
    noise: str = ""


class Scores(Mapping[str, Value]):
    """None means that a score is not defined for this result."""

    def __init__(self, job: Job, key: str, declared: Mapping[str, Score]) -> None:
        self._job, self._key, self.declared = job, key, declared

    def __getitem__(self, name: str) -> Value:
        found = self._measured(name)
        value = found.value if isinstance(found, Sampled) else found
        if isinstance(value, np.floating):
            return float(value)
        return list(value) if isinstance(value, list) else value

    def note(self, name: str) -> str:
        """Which way is better, how noise was treated, and whether the score was sampled."""
        score, found = self.declared[name], self._measured(name)
        sampled = f"from {found.rows:,} sampled rows" if isinstance(found, Sampled) else ""
        return "; ".join(filter(None, [score.reading, score.noise, sampled]))

    def _measured(self, name: str) -> Value | Sampled:
        compute = self.declared[name].compute
        # Wrapped, because the cache cannot hold None.
        return self._job.cached(f"{self._key}:{name}", lambda: (compute(),))[0]

    def __contains__(self, name: object) -> bool:
        return name in self.declared

    def __iter__(self) -> Iterator[str]:
        return iter(self.declared)

    def __len__(self) -> int:
        return len(self.declared)

    def __repr__(self) -> str:
        return repr(dict(self))
