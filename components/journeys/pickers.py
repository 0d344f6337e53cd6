"""Fields in which events are picked from a list, and stay as chips that a click removes."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from clusterdeck.engine.patterns.sequential.anchors import line_of

_FIELD = Markup(
    '<form class="picker" data-kept="{kept}"{quoted}>'
    '<label for="pick-{name}">{label}</label><div>{inputs}</div></form>'
    '<p class="chips">{chips}</p><p class="help">{help}</p>'
)
_INPUT = Markup(
    '<input id="pick-{0}" data-sets="{0}" list="{1}" value="{2}" placeholder="{3}" '
    'autocomplete="off">'
)
_GROUP_INPUTS = Markup(
    '<input aria-label="Name of the group" placeholder="as" autocomplete="off" required>'
    '<button class="quiet">Add</button>'
)
_CHIP = Markup(
    '<button class="quiet chip" data-sets="{0}" value="{1}" aria-label="Remove {2}">{2} ✕</button>'
)
_PROMPT = "Pick or type"


def event_list(name: str, events: Iterable[str]) -> Markup:
    options = Markup().join(Markup('<option value="{}">').format(event) for event in events)
    return Markup('<datalist id="{}">{}</datalist>').format(name, options)


def several(
    name: str,
    label: str,
    help: str,
    source: str,
    chosen: Sequence[str],
    none: str = "",
    pairs: bool = False,
) -> Markup:
    """Adds to a list. `none` is the value for an empty one, and `pairs` are event=group."""
    chips = (
        _CHIP.format(name, line_of(e for e in chosen if e != entry) or none, entry)
        for entry in chosen
    )
    inputs = _INPUT.format(name, source, "", _PROMPT) + _GROUP_INPUTS * pairs
    parts = {"kept": line_of(chosen), "quoted": Markup(" data-list"), "chips": Markup().join(chips)}
    return _FIELD.format(name=name, label=label, help=help, inputs=inputs, **parts)


def single(name: str, label: str, help: str, source: str, value: str) -> Markup:
    """Without a `source` of events, a plain box."""
    inputs = _INPUT.format(name, source, value, _PROMPT if source else "none")
    return _FIELD.format(
        name=name, label=label, help=help, inputs=inputs, kept="", quoted="", chips=""
    )


def fold(title: str, fields: Iterable[Markup], in_use: int) -> Markup:
    summary = Markup("{} <mark>{} set</mark>").format(title, in_use) if in_use else title
    markup = Markup("<details{}><summary>{}</summary>{}</details>")
    return markup.format(" open" * bool(in_use), summary, Markup().join(fields))
