"""Patterns for mlxtend and SPMF, and the commands that put patterns to use."""

import io
import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules

import clusterdeck as cd
from clusterdeck.cli import main

ODD = 'jam, "fig" #SUP: 9'
NUMBERED = [[1, 2, 10], [1, 2], [1, 2], [1, 10]]


@pytest.fixture
def till(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders = [["tea", ODD, "bag"], ["tea", ODD], ["eggs", "bag"], ["eggs", "salt"]] * 30
    lines = [(f"T{n:03}", item, n % 8, n % 4 // 2) for n, o in enumerate(orders) for item in o]
    pd.DataFrame(lines, columns=["invoice", "product", "customer", "shop"]).to_csv(
        "till.csv", index=False
    )


def printed(capsys, *words):
    assert main(list(words)) == 0
    return capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_frames_are_those_of_mlxtend():
    ticks = pd.DataFrame(np.random.default_rng(0).random((101, 5)) < 0.5, columns=list("abcde"))
    ticks["always"], ticks["with a"] = True, ticks["a"] | ticks["b"]
    data = cd.load([list(ticks.columns[row]) for row in ticks.to_numpy()], kind="baskets")
    itemsets = apriori(ticks, 0.1, use_colnames=True)
    rules = data.run("rules", minsup=0.1, minconf=0.4321, max_consequent=9)
    for ours, theirs, keys in [
        (data.run("itemsets", minsup=0.1), itemsets, ["itemsets"]),
        (rules, association_rules(itemsets, min_threshold=0.4321), ["antecedents", "consequents"]),
    ]:
        frame = ours.to_mlxtend()
        assert list(frame) == list(theirs)
        joined = theirs[keys].merge(frame, how="left", on=keys)[list(theirs)]
        assert len(frame) == len(theirs) > 50
        pd.testing.assert_frame_equal(joined, theirs, atol=1e-9)
    assert rules.sift(sort="-lift").to_mlxtend()["lift"].is_monotonic_decreasing
    assert rules.sift(min_lift=99).to_mlxtend().shape == (0, 14)


def test_spmf_lines():
    steps = cd.load([[[10, 2], 3]] * 2, kind="sequences").run("sequences", minsup=1)
    assert "2 10 -1 3 -1 #SUP: 2" in steps.to_spmf().splitlines()
    data = cd.load(NUMBERED, kind="baskets")
    assert data.run("itemsets", minsup=0.7).to_spmf() == "1 #SUP: 4\n2 #SUP: 3\n1 2 #SUP: 3\n"
    rules = data.run("rules", minsup=0.25, minconf=1).to_spmf()
    assert "2 10 ==> 1 #SUP: 1 #CONF: 1.0 #LIFT: 1.0\n" in rules


def test_names_cannot_corrupt_spmf_lines():
    cases = [["whole milk", ["-1", ODD], "two\nlines", "007"]] * 2
    found = cd.load(cases, kind="sequences").run("sequences", minsup=1)
    lines = found.to_spmf().splitlines()
    names = dict(line.split("=", 2)[1:] for line in lines if line.startswith("@ITEM="))
    read = [
        tuple(tuple(names[n] for n in step.split()) for step in line.split(" -1 ")[:-1])
        for line in lines
        if not line.startswith("@")
    ]
    one_line = [
        tuple(tuple(n.replace("\n", " ") for n in s) for s in p) for p in found.to_frame()["items"]
    ]
    assert read == one_line
    assert len(read) == 31


@pytest.mark.skipif("SPMF_JAR" not in os.environ, reason="needs SPMF")
@pytest.mark.parametrize(
    ("method", "params", "algorithm"),
    [
        ("sequences", {}, ["PrefixSpan", "10%"]),
        ("itemsets", {}, ["FPGrowth_itemsets", "10%"]),
        (
            "rules",
            {"minconf": 0.31, "max_consequent": 9},
            ["FPGrowth_association_rules_with_lift", "10%", "31%", "0"],
        ),
    ],
)
def test_spmf_itself_writes_the_same_lines(tmp_path, method, params, algorithm):
    random = np.random.default_rng(0)

    def some(count):
        return " ".join(map(str, sorted(random.choice(range(6, 14), count, replace=False))))

    def line():
        return f"{some(2)} -1 {some(1)} -1 {some(2)} -1 -2" if method == "sequences" else some(4)

    source, out = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text("".join(line() + "\n" for _ in range(64)))
    command = ["java", "-jar", os.environ["SPMF_JAR"], "run", algorithm[0], source, out]
    subprocess.run([*command, *algorithm[1:]], check=True, capture_output=True)
    ours = cd.load(source).run(method, minsup=0.1, **params).to_spmf()

    def rounded(text):
        """The last digit of a lift depends on the order of its divisions."""
        parts = (line.partition(" #LIFT: ") for line in text.splitlines() if line)
        return sorted((start, lift and round(float(lift), 9)) for start, _, lift in parts)

    assert rounded(ours) == rounded(out.read_text())
    assert len(rounded(ours)) > 30


def test_the_recommend_command(till, capsys):
    words = ["recommend", "till.csv", "--basket-column", "invoice", "--additions", "2"]
    table = pd.read_csv(
        io.StringIO(printed(capsys, *words, "--basket", ODD, "--basket", "Bag,salt"))
    )
    assert table[["item", "antecedent"]].to_numpy().tolist() == [["tea", ODD], ["eggs", "salt"]]
    own = ["--by", "shop", "--for-customer", "2", "--basket", "tea", "--hit-rate", "--json"]
    found = json.loads(printed(capsys, *words, *own))
    assert found["segment"] == "1"
    assert [each["source"] for each in found["additions"]] == ["rules", "segment's most popular"]
    trial = cd.load("till.csv").recommender("shop").hit_rate(2, segment=1)
    assert found["hit_rate"] == trial.describe()
    assert printed(capsys, *words, "--hit-rate").startswith("recommender,hit_rate,low,high\nrules,")
    assert main(words) == main([*words, "--basket", "coffee"]) == 2


def test_the_features_command(till, capsys):
    words = ["features", "rules", "till.csv", "--minsup", "0.2", "--minconf", "0.9"]
    table = pd.read_csv(io.StringIO(printed(capsys, *words, "--with-right", "eggs")))
    assert list(table) == ["invoice", "salt"]
    assert table.query("salt == 1")["invoice"].tolist() == [f"T{n:03}" for n in range(3, 120, 4)]
    printed(capsys, *words, "--check-share", "0.25", "--max-features", "2", "--out", "f.parquet")
    table = pd.read_parquet("f.parquet")
    assert table.shape == (120, 4)
    assert table["part"].value_counts().to_dict() == {"mined": 90, "held out": 30}
    assert main([*words, "--max-features", "100000"]) == 2


def test_the_spmf_command(till, capsys):
    expected = cd.load("till.csv").run("itemsets", minsup=0.5).to_spmf()
    assert printed(capsys, "spmf", "itemsets", "till.csv", "--minsup", "0.5") == expected
    assert main(["spmf", "itemsets", "till.csv", "--out", "till.csv"]) == 2
