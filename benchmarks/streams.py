"""Episodes in a long stream, a long series as levels, and subgraphs, against SPMF's gSpan."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.sequences import spmf_jar
from benchmarks.timing import Row, timed
from clusterdeck.engine.dataset import load
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.registry import find
from clusterdeck.engine.running.jobs import Job

EVENTS, POINTS, GRAPHS = 1_000_000, 100_000, 5000
# Distinct events, window, kind of episode and minsup.
EPISODES = (
    (20, "10", "serial", 0.005),
    (20, "10", "parallel", 0.005),
    (5000, "10min", "serial", 0.002),
)
GRAPH_MINSUP = 0.01


def stream(kinds: int) -> pd.DataFrame:
    random, shares = np.random.default_rng(0), 1 / np.arange(1, kinds + 1)
    seconds = random.exponential(30, EVENTS).cumsum().round()
    events = random.choice([f"e{n}" for n in range(kinds)], EVENTS, p=shares / shares.sum())
    return pd.DataFrame({"time": pd.to_datetime(1.7e9 + seconds, unit="s"), "event": events})


def molecules() -> pd.DataFrame:
    """A ring with branches, of mostly one label, so that isomorphism has work to do."""
    random, rows = np.random.default_rng(0), []
    for graph in range(GRAPHS):
        labels = random.choice(4, random.integers(10, 28), p=[0.65, 0.15, 0.15, 0.05])
        links = [(node, (node + 1) % 6) for node in range(6)]
        links += [(node, node - random.integers(1, 3)) for node in range(6, len(labels))]
        rows += [(graph, a, b, labels[a], labels[b], int(random.random() < 0.2)) for a, b in links]
    names = ["graph", "source", "target", "source_label", "target_label", "edge_label"]
    return pd.DataFrame(rows, columns=names)


def ours(method: str, frame: pd.DataFrame, recipe: Recipe, **given: object) -> int:
    return len(find(method).run(Job(), load(frame, recipe).take("sequences"), **given))


def gspan(jar: Path, links: pd.DataFrame, minsup: float) -> tuple[float, int]:
    """Seconds with Java's start, since its own clock counts whole ones, and the subgraphs."""
    lines = []
    for graph, own in links.groupby("graph"):
        _, sources, targets, ones, others, kinds = own.to_numpy().T.tolist()
        labels = dict(zip(sources + targets, ones + others, strict=True))
        lines += [f"t # {graph}", *(f"v {node} {labels[node]}" for node in sorted(labels))]
        lines += [f"e {a} {b} {kind}" for a, b, kind in zip(sources, targets, kinds, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder) / "in.txt", Path(folder) / "out.txt"
        source.write_text("\n".join(lines) + "\n")
        options = str(minsup), "99", "false", "false", "false"
        command = ["java", "-jar", jar, "run", "GSPAN", source, output, *options]
        seconds, _ = timed(partial(subprocess.run, command, capture_output=True, check=True))
        return seconds, len(re.findall(r"(?m)^t #", output.read_text()))


def measure() -> Iterator[Row]:
    logs, links = {kinds: stream(kinds) for kinds in (20, 5000)}, molecules()
    for episode in ("serial", "parallel"):
        ours("episodes", logs[20][:999], Recipe(), episode=episode)
    ours("subgraphs", links[:999], Recipe())
    for kinds, window, episode, minsup in EPISODES:
        given = {"window": window, "episode": episode, "minsup": minsup}
        seconds, count = timed(partial(ours, "episodes", logs[kinds], Recipe(), **given))
        work = f"{episode} episodes, {EVENTS:,} events of {kinds:,} kinds, window {window}"
        yield Row(f"{work}, minsup {minsup}", seconds, quality=f"{count:,} episodes")

    job, method, sequences = Job(), find("episodes"), load(logs[20], Recipe()).take("sequences")
    seconds, stops = timed(lambda: method.context(job, sequences, {}).stops("minsup"))
    yield Row("the minsup slider's index for that stream", seconds, quality=f"from {stops[0]}")
    seconds, found = timed(lambda: method.run(job, sequences, minsup=stops[1]))
    yield Row("a step of that slider", seconds, target="0.1 s", quality=f"{len(found):,} episodes")

    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(POINTS, 3)).cumsum(axis=0))
    seconds, count = timed(partial(ours, "episodes", walks, Recipe.of(kind="series")))
    yield Row(f"3 series of {POINTS:,} points to episodes", seconds, quality=f"{count:,} episodes")

    seconds, count = timed(partial(ours, "subgraphs", links, Recipe(), minsup=GRAPH_MINSUP))
    work = f"subgraphs of {GRAPHS:,} labelled graphs, minsup {GRAPH_MINSUP}"
    if (jar := spmf_jar()) is None:
        yield Row(work, seconds, quality=f"{count:,} subgraphs")
    else:
        theirs, their_count = gspan(jar, links, GRAPH_MINSUP)
        quality = f"{count:,} subgraphs against {their_count:,}"
        yield Row(work, seconds, "SPMF gSpan", theirs, "2x", quality)
