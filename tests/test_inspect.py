import io
import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from clusterdeck.cli import main


@pytest.fixture
def inspect(tmp_path, capsys):
    def output(frame, *flags):
        frame.to_csv(tmp_path / "table.csv", index=False, sep=";")
        assert main(["inspect", str(tmp_path / "table.csv"), *flags]) == 0
        return capsys.readouterr().out

    return output


def flags_after(text, words):
    lines = text[text.index(words) :].splitlines()
    return shlex.split(next(line for line in lines if line.strip().startswith("--")))


def test_guesses_and_columns_are_shown_and_the_flags_of_advice_apply_it(inspect):
    random, name = np.random.default_rng(0), 'it\'s "spend", net'
    age = np.where(np.arange(200) % 10, random.integers(20, 60, 200), -999)
    frame = pd.DataFrame({name: random.lognormal(3, 1.5, 200).round(2), "age": age})
    text = inspect(frame)
    assert ["--separator", "semicolon"] in [line.split() for line in text.splitlines()]
    assert "█▁" in next(line for line in text.splitlines() if name in line)
    flags = [*flags_after(text, "Read -999"), *flags_after(text, "logarithm")]
    described = json.loads(inspect(frame, "--json", *flags))
    assert [column["missing"] for column in described["columns"]] == [0, 20]
    assert (described["recipe"]["log"], described["advice"]) == ([name], [])


def test_the_flags_of_a_view_lead_to_it(inspect):
    order = np.arange(60) // 2
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(order, "D")
    lines = {"order": order, "item": list("abc") * 20, "customer": order % 7, "date": days}
    frame = pd.DataFrame(lines | {"price": np.arange(60) % 9 + 0.5})
    text = inspect(frame)
    assert ["--basket", "order"] in [line.split() for line in text.splitlines()]
    assert "giving 7 customers" in inspect(frame, *flags_after(text, "Customers:"))


def test_no_text_of_the_file_can_steer_the_terminal(inspect):
    codes = "\x1b[2J\x9b31m\x07\u202e"
    frame = pd.DataFrame({f"id{codes}\nx": [1, 1, 1, 1], "level": [codes, "b"] * 2, "x": range(4)})
    text = inspect(frame)
    assert r"id\x1b[2J" in text
    assert text.replace("\n", "").isprintable()


def test_a_terminal_without_block_signs_gets_plain_ones(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("x\n1.5\n2\n2\n9\n")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "ascii"))
    assert main(["inspect", str(tmp_path / "a.csv")]) == 0
    assert b"@" in raw.getvalue()
    assert b"\\u" not in raw.getvalue()
