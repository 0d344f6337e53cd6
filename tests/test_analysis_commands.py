import json
import subprocess
import sys

import pandas as pd
import pytest

from clusterdeck.cli import main
from tests.engine.analyses import people


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people().to_csv("first.csv", index=False)


@pytest.fixture
def said(capsys):
    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def test_the_training_file_gets_its_labels_back_in_a_new_process(said):
    saving = said("run hdbscan first.csv --out run.csv --save a.cdeck")
    assert "It includes 150 rows" in saving.err
    command = "-m", "clusterdeck", "assign", "a.cdeck", "first.csv", "--out", "labelled.csv"
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert "150 rows labelled" in done.stdout
    assert pd.read_csv("labelled.csv")["cluster"].equals(pd.read_csv("run.csv")["cluster"])


def test_assign_prints_rows_or_json_and_spares_its_inputs(said):
    assert "no rows" in said("run kmeans first.csv --k 3 --save a.cdeck").err
    people(20, seed=1).assign(age=80).to_csv("new.csv", sep="!", index=False)
    rows = said("assign a.cdeck new.csv --separator !").out.splitlines()
    assert (len(rows), rows[0].split(",")[-1], rows[1].split(",")[-1]) == (21, "fits_none", "True")
    assert json.loads(said("assign a.cdeck new.csv --separator ! --json").out)["fits_none"] == 20
    assert "would replace" in said("assign a.cdeck first.csv --out a.cdeck", 2).err
    assert "would replace" in said("run kmeans first.csv --save first.csv", 2).err
    assert "not a saved analysis" in said("assign first.csv a.cdeck", 2).err


def test_names_and_merges_from_the_command_line_are_saved(said):
    said("segments kmeans first.csv --k 3 --name 0=Most --join 0,2 --save a.cdeck")
    said("assign a.cdeck first.csv --out labelled.csv")
    rows = pd.read_csv("labelled.csv")
    assert set(rows["cluster"]) == {0, 1}
    assert (rows["cluster_name"] == "Most").equals(rows["cluster"] == 0)


def test_replay_finds_the_data_or_is_given_it_or_has_it(said, tmp_path):
    said("run kmeans first.csv --k 3 --on pca --save a.cdeck")
    assert "all of first.csv" in said("run rules first.csv --save all.cdeck --with-rows").err
    assert said("replay a.cdeck").out.startswith("Reproduced.")
    (tmp_path / "first.csv").rename("moved.csv")
    assert "--data" in said("replay a.cdeck", 2).err
    assert json.loads(said("replay a.cdeck --data moved.csv --json").out)["reproduced"]
    assert said("replay all.cdeck").out.startswith("Reproduced.")
