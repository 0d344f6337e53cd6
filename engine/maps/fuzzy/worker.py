"""What runs inside the UMAP process. Nothing else imports umap-learn."""

import contextlib
import math
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any
from unittest import mock

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Matrix

_NICENESS = 10
# umap-learn picks its kernels by the number of rows and by `min_dist`.
_REHEARSALS = (50, 0.1), (1500, 1.0), (5000, 0.1), (5000, 1.0)
_REHEARSED_EPOCHS = 12
# umap-learn takes 500 on short tables. From a PCA start, those keep no more neighbours.
_EPOCHS = 200


def start(lifeline: Connection) -> None:
    """Exit once the parent's end of `lifeline` closes."""

    def watch() -> None:
        with contextlib.suppress(OSError):
            lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def compile_unasked() -> None:
    """`compile_kernels`, yielding to the sliders where that leaves later layouts their priority.

    A priority cannot be raised again, and only on Linux does each thread have its own.
    """
    with ThreadPoolExecutor(1) as thread:
        if sys.platform == "linux":
            thread.submit(os.nice, _NICENESS)
        numba = thread.submit(import_module, "numba").result()
        numba.get_num_threads()  # Starts its threads, which would inherit the low priority.
        thread.submit(compile_kernels).result()


def compile_kernels() -> None:
    """Import umap-learn, and lay out made-up graphs to compile what real ones will need."""
    import numba
    from tqdm import tqdm  # type: ignore[import-untyped]

    # Its default lock is a semaphore, which an abrupt exit would leave behind with a warning.
    tqdm.set_lock(threading.RLock())

    eager = numba.njit

    def lazy(first: Any = None, **options: Any) -> Any:
        return eager(first, **options) if hasattr(first, "__code__") else eager(**options)

    # A kernel with a declared signature compiles on import, and most of those are never called.
    with mock.patch.object(numba, "njit", lazy):
        import umap  # noqa: F401

    for rows, min_dist in _REHEARSALS:
        ring = (np.arange(rows)[:, None] + np.arange(1, 5)) % rows
        distances = np.ones(ring.shape, np.float32).cumsum(axis=1)
        points = np.random.default_rng(0).normal(size=(rows, 2))
        classes = np.zeros(rows, np.int32) if min_dist == 1 else None
        lay_out(ring.astype(np.int32), distances, points, classes, min_dist, 0, _REHEARSED_EPOCHS)


def lay_out(
    others: Codes,
    distances: Floats32,
    start: Matrix,
    classes: Codes | None,
    min_dist: float,
    seed: int,
    epochs: int = _EPOCHS,
) -> Floats32:
    """Given the neighbours, umap-learn needs neither the features nor a search of its own."""
    from umap import UMAP

    # Its tolerances suit distances near 1. Dividing by a power of two rounds nothing.
    unit = math.ldexp(1.0, math.frexp(distances.mean())[1])
    # It counts a row as its own first neighbour.
    graph = (
        np.column_stack([np.arange(len(others), dtype=np.int32), others]),
        np.pad(distances / unit, ((0, 0), (1, 0))),
    )
    model = UMAP(
        n_neighbors=others.shape[1] + 1,
        n_components=start.shape[1],
        min_dist=min_dist,
        n_epochs=epochs,
        init=start,
        init_rescale="isotropic",
        precomputed_knn=graph,
        random_state=seed,
        compatibility_layout=False,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn.*transform")
        points: Floats32 = model.fit_transform(start, classes)
    return points
