"""The parameters that name an outcome: an event, or a column with the events that give it away."""

from collections.abc import Callable
from typing import Any

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.patterns.cohorts.outcome import (
    Question,
    is_clock,
    likely_level,
    likely_target,
)
from clusterdeck.engine.patterns.sequential.anchors import (
    Anchors,
    event_param,
    objection_to_events,
    one_event,
    read_events,
)
from clusterdeck.engine.patterns.sifting.parting import level_called
from clusterdeck.engine.problems import InputError, Problem

NO_OUTCOME = Problem("Precursors need an outcome. Name an event in target, or a column in outcome.")


def question(sequences: Sequences, value: Callable[[str], Any]) -> Question:
    """From the values of parameters that have met no objection."""
    if value("target") is None and value("outcome") is None:
        raise NO_OUTCOME.error()
    events = Anchors.named(sequences.names, value("giveaways"), value("target"), None)
    return Question(
        events.opening if events.opening >= 0 else None,
        value("outcome"),
        value("outcome_is"),
        value("outcome_time"),
        tuple(event for event in events.contained if event != events.opening),
        value("leaks") == "sought",
    )


def target_param() -> Any:
    def default(context: Context[Sequences]) -> str | None:
        event = None if context["outcome"] else likely_target(context.job, context.data)
        return event and one_event(event)

    def objection(context: Context[Sequences], text: str) -> str | None:
        both = "outcome is given too. To cut its cases at an event, name that in giveaways."
        return both if context["outcome"] else objection_to_events(1, context, text)

    help = "The event whose first occurrence is the outcome."
    return param(default, label="Target event", help=help, read=read_events, objection=objection)


def outcome_param() -> Any:
    return param(
        None,
        label="Outcome",
        help="In place of an event: a column with one value for each case, or cluster.",
        read=_text,
        objection=lambda context, name: _refusal(lambda: context.data.traits[name]),
    )


def level_param() -> Any:
    def default(context: Context[Sequences]) -> str | None:
        return context["outcome"] and likely_level(context.data.traits[context["outcome"]])

    def objection(context: Context[Sequences], level: str) -> str | None:
        if not context["outcome"]:
            return "it is a value of the outcome column. Name that in outcome."
        return _refusal(lambda: level_called(context.data.traits[context["outcome"]], level))

    help = "The value of the outcome column whose cases are set against the others."
    return param(default, label="Outcome is", help=help, read=_text, objection=objection)


def time_param() -> Any:
    def objection(context: Context[Sequences], name: str) -> str | None:
        sequences = context.data
        if refusal := _refusal(lambda: sequences.traits[name]):
            return refusal
        if sequences.times is None:
            return "the events have no times. Name the events that give the outcome away."
        kind = "dates" if sequences.dated else "numbers"
        unfit = f"it must hold {kind}, as the events' times do. Choose another column."
        return None if is_clock(sequences, sequences.traits[name]) else unfit

    help = "A column that says when the outcome came. Events from then on are cut off."
    return param(
        None, label="Outcome time", help=help, folded=True, read=_text, objection=objection
    )


def giveaways_param() -> Any:
    help = "Events that give the outcome away. Each case is cut before the first of them."
    return event_param("Giveaways", help, several=True)


def leaks_param() -> Any:
    return param(
        "sought",
        label="Cut cases at",
        help="An event or a date that just the outcome column's cases have is the outcome itself.",
        choices={"sought": "Named and evident leaks", "named": "Only what is named"},
        folded=True,
    )


def _text(value: object) -> str | None:
    return str(value) if str(value).strip() else None


def _refusal(look_up: Callable[[], object]) -> str | None:
    try:
        look_up()
    except InputError as error:
        return str(error)
    return None
