import json
import socket

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.cli.flags import swept
from clusterdeck.engine import registry

TABLE = "id,x,region\n001,0,7\n002,1,3\n003,10,7\n004,11,3\n005,50,7\n006,90,3\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)
    (tmp_path / "baskets.dat").write_text("1 2\n1 2\n1 3 4\n")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "one.csv").write_text("x,y\n1,2.5\n")


@pytest.fixture
def output(capsys):
    def run(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    return run


def test_inspect_prints_the_description(output):
    described = json.loads(output("inspect table.csv --json --ignore region"))
    assert described == cd.load("table.csv", ignore=["region"]).describe()
    assert [column["role"] for column in described["columns"]] == ["id", "feature", "ignored"]
    assert "rows: 6" in output("inspect table.csv")


def test_run_prints_json_and_writes_the_users_own_rows(output):
    command = "run dbscan table.csv --epsilon 1.5 --min-samples 2 --columns x --scale none"
    printed = json.loads(output(f"{command} --json --out out.csv"))
    assert list(printed)[:5] == ["method", "params", "count", "scores", "notices"]
    assert printed["params"] == {"epsilon": 1.5, "min_samples": 2, "metric": "euclidean"}
    assert (printed["count"], printed["scores"]["noise"]) == (2, 2)
    written = pd.read_csv("out.csv", dtype=str)
    assert written.pop("cluster").tolist() == ["0", "0", "1", "1", "-1", "-1"]
    assert written.pop("row_type").tolist() == ["core"] * 4 + ["noise"] * 2
    pd.testing.assert_frame_equal(written, pd.read_csv("table.csv", dtype=str))
    assert "sizes: 2 2" in output(command)


def test_run_lists_rules_and_writes_an_infinite_conviction(output):
    assert "antecedent" in output("run rules baskets.dat --minsup 0.5 --minconf 1 --out rules.csv")
    rule = pd.read_csv("rules.csv").iloc[0]
    assert (rule.antecedent, rule.consequent, rule.conviction) == (2, 1, float("inf"))


def test_sweep_includes_both_ends(output):
    output("sweep kmeans table.csv --k 2:4 --columns x --scale none --scores sse --out sweep.csv")
    assert pd.read_csv("sweep.csv").to_dict("list") == {"k": [2, 3, 4], "sse": [901, 101, 1]}
    lines = output("sweep itemsets baskets.dat --minsup 0.1:0.7:0.3").splitlines()
    assert lines == ["minsup,count,complete", "0.1,9,True", "0.4,3,True", "0.7,1,True"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run kmeans empty.csv", "empty"),
        ("run kmeans one.csv", "one row"),
        ("run kmeans absent.csv", "absent.csv"),
        ("run kmeans table.csv --k 7", "6"),
        ("run kmeans table.csv --columns y", "y"),
        ("run tsne table.csv --perplexity 30", "rows"),
        ("run rules baskets.dat --minsup 0", "minsup"),
        ("run sequences table.csv", "event"),
        ("run kmeans table.csv --out table.csv", "input file"),
        ("run kmeans table.csv --out out.xls", ".xlsx"),
        ("run kmeans table.csv --out nowhere/out.csv", "folder"),
        ("sweep kmeans table.csv --k 5:2", "range"),
        ("sweep dbscan table.csv --epsilon 0.1:1", "0.1:1:0.05"),
        ("sweep kmeans table.csv --k 1:1e20", "10,000"),
        ("absent.csv --no-browser", "absent.csv"),
        ("serve empty.csv --no-browser", "empty"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(command, cause, capsys):
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert printed.out == ""


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "--port" in capsys.readouterr().err


@pytest.mark.parametrize("name", registry.FAMILIES)
def test_help_lists_every_parameter(name, capsys):
    with pytest.raises(SystemExit):
        main(["run", name, "--help"])
    printed = capsys.readouterr().out
    assert all(f"--{parameter} " in printed for parameter in registry.find(name).params)


@given(st.text("0123456789.:,-einfa ", max_size=12))
def test_any_range_gives_values_or_a_message(text):
    try:
        first = next(iter(swept(text)), "")
    except cd.InputError as error:
        assert ":" in text
        assert "2:20" in str(error)  # noqa: PT017
    else:
        assert ":" not in text or float(first) == float(text.split(":")[0])


@pytest.mark.parametrize("method", [*registry.names("clusters"), *registry.names("maps")])
def test_every_method_gives_the_command_line_what_it_gives_python(method, output):
    values = make_blobs(60, 3, centers=3, random_state=0)[0].round(3)
    pd.DataFrame(values, columns=[*"abc"]).to_csv("blobs.csv", index=False)
    text = output(f"run {method} blobs.csv --json --out out.csv")
    printed = json.loads(text, parse_constant=pytest.fail)
    result = cd.load("blobs.csv").run(method)
    assert (printed["params"], printed["scores"]) == (result.params, dict(result.scores))
    numbers = result.to_frame().select_dtypes("number")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[list(numbers)], numbers, check_dtype=False)


def test_a_table_of_the_result_goes_to_the_screen_or_a_file(output):
    command = "run kmeans table.csv --k 2 --columns x --table"
    assert output(f"{command} profile") == "cluster,rows,x\n0,4,5.5\n1,2,70.0\n"
    output(f"{command} source_rows --where x<60 --out lines.csv")
    assert pd.read_csv("lines.csv")["cluster"].fillna(-9).tolist() == [0, 0, 0, 0, 1, -9]


def test_a_saved_recipe_prepares_the_next_file(output, tmp_path):
    output("inspect table.csv --ignore region --scale minmax --save-recipe recipe.json")
    (tmp_path / "next.csv").write_text("region;x;id\n1;0;a\n2;9;b\n3;180;c\n4;189;d\n")
    printed = json.loads(output("run kmeans next.csv --k 2 --recipe recipe.json --json"))
    assert printed["scores"]["sse"] == pytest.approx(4 * (4.5 / 90) ** 2)


def test_constraints_are_held_through_a_sweep(output):
    printed = output("sweep kmeans table.csv --columns x --k 2,3 --must-link 0,5 --scores clusters")
    assert printed == "k,clusters\n2,2\n3,3\n"


def test_an_image_comes_back_in_k_colours(output):
    Image.linear_gradient("L").resize((20, 30)).save("ramp.png")
    output("run kmeans ramp.png --k 4 --out flat.png")
    flat = Image.open("flat.png")
    assert (flat.size, len(flat.getcolors())) == ((20, 30), 4)
    assert main(["run", "kmeans", "table.csv", "--out", "flat.png"]) == 2
