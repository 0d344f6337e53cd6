"""The recommender's answers and hit rates, and patterns as features."""

from collections.abc import Iterator

import clusterdeck as cd
from benchmarks.timing import SHARED_DATA, Row, timed

_BASKETS = SHARED_DATA / "baskets"


def measure() -> Iterator[Row]:
    cd.load(_BASKETS / "titanic.csv").recommender().hit_rate()
    yield from _a_million_rules()
    for name in ("groceries.csv", "online_retail.csv.gz"):
        data = cd.load(_BASKETS / name)
        seconds, trial = timed(lambda data=data: data.recommender().hit_rate())
        quality = f"{trial.rate:.1%} against {trial.baseline_rate:.1%}: {trial.gain.in_points}"
        yield Row(f"{name}: mine, and hit rate of 5 additions", seconds, quality=quality)
    yield _features()


def _a_million_rules() -> Iterator[Row]:
    path = _BASKETS / "chess.dat"
    rules = cd.load(path).run("rules", minsup=0.62, minconf=0.5)
    basket, found = path.read_text().split("\n")[0].split()[1:], rules.recommender()
    work = f"chess, {len(rules):,} rules"
    seconds, _ = timed(lambda: found.recommend(basket[:2]))
    yield Row(f"{work}: the first answer, which ranks them", seconds)
    seconds, added = timed(lambda: found.recommend(basket), 5)
    frame = rules.to_frame().query("lift > 1")

    def scan() -> dict[str, float]:
        firing = frame[frame["antecedent"].map(set(basket).issuperset)]
        best = firing.groupby(firing["consequent"].str[0])["confidence"].max()
        return dict(best.drop(basket, errors="ignore").nlargest(5))

    peer_seconds, best = timed(scan)
    ruled = added.query("source == 'rules'")
    same = dict(zip(ruled["item"], ruled["confidence"], strict=True)) == best
    quality = "the same additions" if same else "other additions"
    yield Row(f"{work}: an answer", seconds, "a scan in pandas", peer_seconds, "0.1 s", quality)


def _features() -> Row:
    from mlxtend.frequent_patterns import fpgrowth
    from mlxtend.preprocessing import TransactionEncoder
    from pandas import DataFrame

    lines = (_BASKETS / "groceries.csv").read_text().splitlines()
    baskets = [line.split(",") for line in lines]

    def with_mlxtend() -> list[int]:
        encoder = TransactionEncoder()
        ticks = encoder.fit_transform(baskets)
        sets = fpgrowth(DataFrame(ticks), 0.002)["itemsets"]
        return sorted(int(ticks[:, list(each)].all(axis=1).sum()) for each in sets)

    step = cd.ItemsetFeatures(minsup=0.002, max_features=10_000, sparse_output=True)
    seconds, cells = timed(lambda: step.fit_transform(baskets), 2)
    peer_seconds, sums = timed(with_mlxtend)
    quality = "the same column sums" if sorted(cells.sum(axis=0)) == sums else "other column sums"
    work = f"groceries: {cells.shape[1]:,} itemsets as features"
    return Row(work, seconds, "mlxtend and numpy", peer_seconds, "2x", quality)
