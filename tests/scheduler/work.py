"""Work to send, and how to tell where it was done and how it ended."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.engine.running import batches
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.scheduler.units import who

MANY = {"k": range(2, 6), "seed": range(5)}


def blobs(seed, rows=300):
    points, classes = make_blobs(rows, 3, centers=3, random_state=seed)
    frame = pd.DataFrame(points, columns=["a", "b", "c"]).assign(kind=classes)
    return cd.load(frame, labels=["kind"])


def problem_of(work, *args):
    with pytest.raises(cd.InputError) as caught:
        work(*args)
    return caught.value.problem


def is_done_here(executor, rows=3, on_progress=lambda _: None):
    job = Job(on_progress=on_progress, executor=executor)
    ((_, (process, _)),) = batches.aside(job, "Asking", who, [0], features(np.arange(rows)))
    return process == os.getpid()
