"""One run in a process of its own, which prints its seconds, its parameters and its quality.

`python -m benchmarks.table.fresh ours|peer METHOD SMALL_FILE FILE PARAMS SECONDS`
"""

import json
import signal
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.table.peers import PEERS, OwnClock, scaled
from benchmarks.timing import peak_megabytes, timed

_JUDGED_ROWS = 1000
_REPEATING_SECONDS, _MOST_REPEATS = 0.4, 20
_IMPORT_SECONDS = 3


def _ours(method: str, params: dict[str, Any], file: str) -> tuple[Any, Any]:
    import clusterdeck as cd

    found = cd.load(file).run(method, **params)
    for name in "labels", "coordinates":
        if hasattr(found, name):
            return getattr(found, name), found.params
    return len(found), found.params


def _peer(method: str, params: dict[str, Any], file: str) -> tuple[Any, Any]:
    peer = PEERS[method]
    return peer.run(import_module(peer.module), pd.read_parquet(file), params), params


def _quality(found: Any, file: str) -> str:
    from sklearn.manifold import trustworthiness
    from sklearn.metrics import adjusted_rand_score

    if isinstance(found, int):
        return f"{found:,} found"
    table = pd.read_parquet(file)
    if "label" not in table:
        return f"{len(np.unique(found))} groups"
    if found.ndim == 1:
        return f"ARI {adjusted_rand_score(table['label'], found):.2f}"
    some = np.s_[:: len(table) // _JUDGED_ROWS]
    return f"trustworthiness {trustworthiness(scaled(table)[some], found[some]):.3f}"


def _best(first: float, run: Callable[[], Any]) -> float:
    """A short time varies most, so it is the best of as many runs as fit into a moment."""
    repeats = min(int(_REPEATING_SECONDS / first), _MOST_REPEATS)
    return min(first, timed(run, repeats)[0]) if repeats else first


def main(side: str, method: str, small: str, file: str, params: str, seconds: str) -> None:
    given, peer = json.loads(params), PEERS.get(method)
    run: Callable[..., Any] = partial(_ours if side == "ours" else _peer, method)
    # The signal's default action ends the process, even inside a library's C code.
    allow = partial(signal.setitimer, signal.ITIMER_REAL)
    if side == "peer":
        import_module(peer.module)
        allow(0 if peer.compiles else float(seconds) + _IMPORT_SECONDS)
    # Loads the remaining modules and the compiled code.
    run(given, small)
    allow(float(seconds))
    taken, (found, resolved) = timed(partial(run, given, file))
    allow(0)
    report = {"megabytes": peak_megabytes(), "params": dict(resolved)}
    if isinstance(found, OwnClock):
        report["seconds"], found = found
    else:
        report["seconds"] = _best(taken, partial(run, given, file))
    if side == "ours" and peer and peer.told:
        told = partial(run, given | {name: resolved[name] for name in peer.told}, file)
        report["told"] = _best(timed(told)[0], told)
    print(json.dumps(report | {"quality": _quality(found, file)}, default=str))


if __name__ == "__main__":
    main(*sys.argv[1:])
