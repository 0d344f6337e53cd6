"""Fill the compile cache by running each method once: `python -m clusterdeck.engine.warm`."""

import contextlib
import os

_DEMOS = {"features": "blobs", "baskets": "retail-baskets", "sequences": "retail-journeys"}
# umap-learn compiles anew in every process, so there is nothing to keep.
_NOT_CACHED = ("umap",)


def warm() -> None:
    from clusterdeck.engine import registry
    from clusterdeck.engine.jobs import Job
    from clusterdeck.engine.results import run
    from clusterdeck.engine.store import Store

    job = Job()
    for name in registry.FAMILIES:
        if name not in _NOT_CACHED:
            data = Store.default().open(job, _DEMOS[registry.find(name).takes])
            dict(run(job, data, name, {}).scores)


if __name__ == "__main__":
    # Before the imports in `warm`, which would otherwise compete with the first picture.
    if hasattr(os, "nice"):
        os.nice(19)
    with contextlib.suppress(KeyboardInterrupt):
        warm()
