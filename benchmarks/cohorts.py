"""Rules, precursors and clusters of journeys, on logs with planted kinds and a precursor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import clusterdeck as cd
from benchmarks.timing import Row, timed

CASES, PAIRED_CASES, KINDS, STEPS, EVENTS = 100_000, 10_000, 5, 10, 40
PLANTED = (("warning",), ("retry",))


def planted_log(cases: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The log, each case's kind, and its events as numbers. 40% of a kind's events are noise."""
    random = np.random.default_rng(0)
    kinds = random.integers(KINDS, size=cases)
    events = random.integers(EVENTS, size=(KINDS, STEPS))[kinds]
    is_noise = random.random(events.shape) < 0.4
    events[is_noise] = random.integers(EVENTS, size=is_noise.sum())
    warned = random.random(cases) < 0.1
    events[warned, 2], events[warned, 5] = EVENTS, EVENTS + 1
    quits = np.flatnonzero(random.random(cases) < np.where(warned, 0.6, 0.2))
    events[quits, random.integers(6, STEPS, size=len(quits))] = EVENTS + 2
    names = np.array([*(f"page {n}" for n in range(EVENTS)), "warning", "retry", "quit"])
    case, step = np.indices(events.shape).reshape(2, -1)
    return pd.DataFrame({"case": case, "event": names[events.ravel()], "time": step}), kinds, events


def measure() -> Iterator[Row]:
    list(_large(500))
    yield from _large(CASES)
    yield _against_all_pairs()


def _large(cases: int) -> Iterator[Row]:
    log, kinds, _ = planted_log(cases)
    data, size = cd.load(log), f"{cases:,} cases"
    data.journeys("next")
    seconds, found = timed(lambda: data.run("sequence_rules", minsup=0.001, minconf=0.5))
    yield Row(f"Sequential rules at 0.001, {size}", seconds, quality=f"{len(found):,} rules")
    seconds, found = timed(lambda: data.run("sequence_rules", minsup=0.002, minconf=0.6))
    yield Row("A step of both sliders", seconds, quality=f"{len(found):,} rules")
    seconds, found = timed(lambda: data.journeys("next", prefix="retry"))
    yield Row(f"The next event, {size}", seconds, quality=f"{len(found)} steps")
    seconds, found = timed(lambda: data.run("precursors", target="quit"))
    is_found = PLANTED in set(found.to_frame()["items"])
    quality = f"{len(found)} listed, the planted one {'among them' if is_found else 'MISSING'}"
    yield Row(f"Precursors with defaults, {size}", seconds, quality=quality)
    for columns, way in ("counts", "edit distance"), ("patterns", "patterns"):
        seconds, found = timed(lambda columns=columns: _clustered(log, columns))
        quality = f"adjusted Rand {adjusted_rand_score(kinds, found.labels):.3f}"
        yield Row(f"Log to {KINDS} clusters by {way}, {size}", seconds, quality=quality)
    seconds, table = timed(lambda: found.table("typical_journeys"))
    quality = f"{table['mean_edits'].mean():.2f} edits away"
    yield Row(f"Typical journeys, {size}", seconds, quality=quality)


def _clustered(log: pd.DataFrame, columns: str):
    return cd.load(log, view="cases", case_columns=columns).run("kmedoids", k=KINDS)


def _against_all_pairs() -> Row:
    from kmedoids import fasterpam
    from rapidfuzz.distance.Levenshtein import distance
    from rapidfuzz.process import cdist

    log, _, events = planted_log(PAIRED_CASES)
    texts = ["".join(map(chr, case)) for case in events.tolist()]

    def peer():
        pairs = cdist(texts, texts, scorer=distance, dtype=np.float32, workers=-1)
        return fasterpam(pairs, KINDS, random_state=0)

    seconds, found = timed(lambda: _clustered(log, "counts"))
    peer_seconds, theirs = timed(peer)
    quality = f"cost {found.scores['cost']:,.0f} against {theirs.loss:,.0f}"
    work = f"Log to {KINDS} clusters by edit distance, {PAIRED_CASES:,} cases"
    return Row(work, seconds, "rapidfuzz and FasterPAM", peer_seconds, "2x", quality)
