from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.contract import params
from clusterdeck.engine.contract.params import Context, declared, param
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job

WORDS = {"label": "Label", "help": "Help."}


@dataclass(frozen=True)
class Params:
    k: int | None = param(lambda c: len(c.data), legal=(1, None), slider=(2, 20), **WORDS)
    height: float | None = param(None, instead_of="k", slider=(0, 1), **WORDS)
    radius: float = param(0.5, positive=True, slider=(0.001, 10), log=True, **WORDS)
    kernel: str = param("flat", choices=("flat", "gaussian"), **WORDS)


def context(**given):
    return Context(Job(), "data", declared(Params), given)


def test_defaults_come_from_the_data_and_text_is_parsed():
    assert context()["k"] == 4
    given = context(k="7.0", radius="1e-2", kernel="Gaussian")
    assert [given[name] for name in ("k", "radius", "kernel")] == [7, 0.01, "gaussian"]
    assert type(given["k"]) is int
    assert context(radius="7%")["radius"] == 0.07


@pytest.mark.parametrize(
    "given",
    [
        *({"k": value} for value in (0, 2.5, True, 10**400)),
        *({"radius": value} for value in (0, "nan", "inf", [1], "none")),
        {"kernel": "box"},
    ],
)
def test_an_illegal_value_is_named(given):
    with pytest.raises(InputError, match=next(iter(given))) as caught:
        context(**given)
    assert caught.value.problem is params.BAD_VALUE


def test_one_parameter_can_stand_in_for_another():
    assert context(height=2)["k"] is None
    with pytest.raises(InputError) as caught:
        context(height=2, k=3)
    assert caught.value.problem is params.BOTH_GIVEN


def test_sliders_step_through_round_values():
    assert context().stops("k") == list(range(2, 21))
    assert context().stops("height") == [n / 100 for n in range(101)]
    assert context().stops("radius")[:4] == [0.001, 0.0011, 0.0012, 0.0013]


@given(st.floats(1e-300, 1e300))
def test_a_typed_value_widens_its_slider(value):
    stops = context().stops("radius", value)
    assert value in stops
    assert (stops[0], stops[-1]) == (min(value, 0.001), max(value, 10))
    assert len(stops) <= 103


@given(st.text())
def test_any_text_is_a_legal_value_or_a_named_problem(text):
    try:
        assert context(radius=text)["radius"] == float(text.replace("%", "e-2")) > 0
    except InputError as error:
        assert error.problem is params.BAD_VALUE  # noqa: PT017
