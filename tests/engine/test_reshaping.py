"""The times of events, and the settings that reshape their cases."""

import json
from collections import Counter
from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.cli import main
from clusterdeck.engine.contract.durations import BAD_DURATION
from clusterdeck.engine.features.reshaping import ALL_HIDDEN, NO_CASES, NO_PAUSES, NO_SUCH_EVENT
from clusterdeck.engine.patterns.sequences import METHOD
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job
from tests.engine.loading import baskets, from_file, loaded, refused, sequences

LOG = """case,event,time,plan
ann,home,2024-03-01 09:00,pro
ann,item/1,2024-03-01 09:10,pro
ann,item/2,2024-03-01 09:40,pro
ann,ping,2024-03-01 10:05,pro
ann,pay,2024-03-01 10:30,pro
ann,home,2024-03-02 08:00,pro
bob,home,2024-03-05 09:00,free
bob,ping,2024-03-05 09:00,free
"""
ROWS = st.lists(
    st.tuples(st.sampled_from("xyz"), st.sampled_from("abc"), st.integers(0, 9)),
    min_size=2,
    max_size=25,
)


def log_of(rows, **given):
    frame = pd.DataFrame(rows, columns=["case", "event", "time"])
    return loaded(frame, case="case", event="event", time="time", **given)


def shown(trait):
    return [trait.levels[code] for code in trait.codes]


def test_events_go_by_time_and_those_at_one_time_form_one_element():
    late = [("p", event, f"2024-01-01 09:{minute}0") for event, minute in ["C2", "A0", "B1"]]
    crowd = [("q", f"e{number:02}", "2024-01-01 09:00") for number in range(20)]
    for rows in (late + crowd, (crowd + late)[::-1]):
        data = log_of(rows)
        assert sequences(data) == [[["A"], ["B"], ["C"]], [[event for _, event, _ in crowd]]]
        found = data.take("sequences")
        assert found.dated
        assert (found.times - pd.Timestamp("2024-01-01 09:00").timestamp()).tolist() == [
            0,
            600,
            1200,
            0,
        ]


@pytest.mark.parametrize(
    ("content", "given", "times", "dated"),
    [
        ("<7> 1 -1 <2> 2 -1 <7> 3 -1 -2\n<0> 1 -1 -2\n", {}, [2, 7, 0], False),
        ("<1> 1 -1 2 -1 -2\n", {}, None, False),
        ("1 -1 2 -1 -2\n", {}, None, False),
        ("1 20 1 a\n1 10 2 a b\n2 5 1 b\n", {}, [10, 20, 5], False),
        ("1 20 1 a\n1 10 2 a b\n2 5 1 b\n", {"per_step": "top"}, [10, 20, 5], False),
        ("case,event,time\n1,a,100\n1,b,7\n1,c,7.5\n", {}, [7, 7.5, 100], False),
        ("case,event,time\n1,a,19700102\n1,b,19700101\n", {"kind": "events"}, [0, 86_400], True),
        ("case,event\n1,a\n1,b\n2,a\n", {"kind": "events"}, None, False),
        ("case,event,time\n1,a,01/02/2024\n1,b,01/03/2024\n", {"kind": "events"}, None, False),
        (
            "order,item,customer,date\n1,a,9,1970-01-03\n1,b,9,1970-01-03\n2,a,9,1970-01-02\n",
            {"basket": "order", "item": "item", "customer": "customer", "time": "date"},
            [86_400, 172_800],
            True,
        ),
    ],
)
def test_each_element_has_its_time_where_the_file_tells_it(content, given, times, dated):
    found = from_file(content, **given).take("sequences")
    assert (None if found.times is None else found.times.tolist(), found.dated) == (times, dated)


@settings(max_examples=60)
@given(ROWS, st.none() | st.integers(1, 3), st.booleans(), st.booleans(), st.booleans())
def test_reshaping_equals_plain_python_whatever_the_row_order(rows, pause, merge, hide, collapse):
    rows = [*rows, ("w", "a", 0), ("w", "b", 1), ("w", "c", 1)]
    visits = []
    for case in sorted({case for case, _, _ in rows}):
        times = sorted({time for its, _, time in rows if its == case})
        for before, time in zip([None, *times], times, strict=False):
            if before is None or (pause and time - before > pause):
                visits.append([])
            events = {event for its, event, at in rows if (its, at) == (case, time)}
            events = {"a" if merge and e == "c" else e for e in events} - ({"b"} if hide else set())
            visits[-1] += [(sorted(events), time)] * bool(events)
    if collapse:
        visits = [[next(run) for _, run in groupby(v, lambda step: step[0])] for v in visits]
    given = {
        "visit_gap": pause and f"{pause} units",
        "merge": {"c": "a"} if merge else None,
        "hide": "b" if hide else None,
        "repeats": "collapse" if collapse else None,
    }
    for data in (log_of(rows, **given), log_of(rows[::-1], hide="a").reshaped(**given)):
        assert sequences(data) == [[events for events, _ in visit] for visit in visits]
        assert data.take("sequences").times.tolist() == [t for visit in visits for _, t in visit]
        assert baskets(data) == [sorted({e for events, _ in v for e in events}) for v in visits]


@settings(max_examples=40)
@given(ROWS, st.sampled_from(["sets", "bags"]), st.sampled_from(["all", "closed", "maximal"]))
def test_sets_and_bags_give_the_parts_of_sets_and_bags(rows, seen_as, keep):
    most = 1 if seen_as == "sets" else 99
    cases = [Counter(e for its, e, _ in set(rows) if its == case) for case in {r[0] for r in rows}]
    counts = Counter(
        part for case in cases for part in product(*(range(min(case[e], most) + 1) for e in "abc"))
    )
    wanted = {}
    for part, count in counts.items():
        best = max(counts[(*part[:at], part[at] + 1, *part[at + 1 :])] for at in range(3))
        if any(part) and best < {"all": 99, "closed": count, "maximal": 1}[keep]:
            names = (e + f" ×{n}" * (n > 1) for e, n in zip("abc", part, strict=True) if n)
            wanted[(tuple(names),)] = count
    found = METHOD.run(
        Job(), log_of(rows, seen_as=seen_as).take("sequences"), minsup=0.1, keep=keep
    )
    spelled = found.spell(np.arange(len(found)))["items"]
    assert sorted(zip(spelled, found.measures["count"], strict=True)) == sorted(wanted.items())


def test_a_visit_has_its_own_id_and_time_and_the_traits_of_its_case():
    data = from_file(LOG, visit_gap="30min", hide="ping").with_groups("cluster", np.array([1, 0]))
    for lists in (data.take("sequences"), data.reshaped(hide=None).take("baskets")):
        traits = lists.traits
        assert shown(traits[traits.id]) == ["ann #1", "ann #2", "bob #1"]
        assert shown(traits["case"]) == ["ann", "ann", "bob"]
        assert shown(traits["plan"]) == ["pro", "pro", "free"]
        assert shown(traits["cluster"]) == ["1", "1", "0"]
        assert shown(traits["visit number"]) == ["1", "2", "1"]
        assert shown(traits[traits.time])[1] == "2024-03-02 08:00:00"
        assert traits.rows.tolist() == [0, 0, 1]
    assert "2 cases split into 3 visits" in " ".join(data.notices_on("sequences"))


def test_a_star_stands_for_any_text_and_a_group_can_be_hidden():
    merge = {"ITEM/*": "item", "p*": "noise", "pay": "pay"}
    data = from_file(LOG, merge=merge, hide="noise", repeats="collapse")
    assert sequences(data) == [[["home"], ["item"], ["pay"], ["home"]], [["home"]]]
    assert sequences(from_file(LOG, **json.loads(json.dumps(data.recipe.settings)))) == sequences(
        data
    )
    assert data.key != data.unshaped.key == from_file(LOG).key


def test_a_case_whose_events_are_all_hidden_still_counts():
    data = from_file(LOG, hide=["home", "ping"])
    assert sequences(data)[1] == []
    assert "counted towards support: 1 case" in " ".join(data.notices_on("sequences"))


def test_reshaping_that_cannot_be_done_is_refused():
    for asked, problem, why in [
        ({"hide": "hmoe"}, NO_SUCH_EVENT, "Try home"),
        ({"merge": "q*=x"}, NO_SUCH_EVENT, "merge"),
        ({"hide": "*"}, ALL_HIDDEN, None),
        ({"visit_gap": "3 units"}, NO_PAUSES, "dates"),
    ]:
        with refused(problem, why):
            from_file(LOG, **asked).take("sequences")
    with refused(BAD_DURATION, "visit_gap"):
        Recipe.of(visit_gap=30)
    with refused(NO_CASES, "repeats"):
        from_file("x,y\n1,2\n3,5\n", repeats="collapse")


def test_the_command_line_reshapes_and_constrains_alike(tmp_path, capsys):
    (log := tmp_path / "log.csv").write_text(LOG)
    flags = "--merge item/*=item --visit-gap 30min --hide ping --repeats collapse --minsup 0.3"
    flags += " --keep maximal --max-span 2h --ends-with pay --json"
    assert (
        main(["run", "sequences", str(log), *flags.split(), "--out", str(tmp_path / "p.csv")]) == 0
    )
    assert json.loads(capsys.readouterr().out)["params"]["max_span"] == "2h"
    assert pd.read_csv(tmp_path / "p.csv")["items"].tolist() == ["home → item → pay"]
