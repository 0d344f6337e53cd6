"""Data with three groups, and analyses that have been through their file."""

import io

import numpy as np
import pandas as pd

from clusterdeck.engine.analysis import Analysis, archive

CENTERS = np.array([[0, 0, 0], [9, 1, 4], [2, 10, -5.0]])


def people(rows=150, seed=0, mixed=True):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 3, rows)
    numbers = (CENTERS[groups] + random.normal(size=(rows, 3))).round(4)
    frame = pd.DataFrame(numbers, columns=["age", "spend", "visits"])
    if mixed:
        for name, levels in ("plan", ["basic", "plus", "max"]), ("app", ["no", "yes", "yes"]):
            usual = random.random(rows) < 0.85
            frame[name] = np.array(levels)[np.where(usual, groups, random.integers(0, 3, rows))]
    return frame


def reopened(*results, rows=False, **options):
    Analysis(*results, **options).write(out := io.BytesIO(), rows)
    return from_bytes(out.getvalue())


def from_bytes(raw):
    analysis = Analysis.__new__(Analysis)
    analysis.record, analysis.included = archive.read(raw, "it")
    return analysis
