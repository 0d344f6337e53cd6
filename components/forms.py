"""The Data page's controls, as HTML whose `data-` attributes the browser's script answers.

A page of columns has hundreds of them, which would take seconds to mount as Dash components.
Each has an id, by which it keeps the focus when its form is drawn again.
"""

import json
from collections.abc import Iterable, Mapping

from markupsafe import Markup, escape

from clusterdeck.engine.recipe.setting import Setting

Html = str | Iterable[str]


def tag(name: str, content: Html = "", /, **attributes: object) -> Markup:
    """Escapes all but `Markup`. `aria_label` is `aria-label`; None and False are left out."""
    given = "".join(
        f' {key.strip("_").replace("_", "-")}="{"" if value is True else escape(value)}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    rest = "" if name in ("input", "img") else f"{joined(content)}</{name}>"
    return Markup(f"<{name}{given}>{rest}")


def joined(content: Html) -> Markup:
    return Markup().join([content] if isinstance(content, str) else content)


def select(
    options: Mapping[str, str], chosen: str, first: str = "", **attributes: object
) -> Markup:
    """With `first`, the first option stands apart under that heading."""
    listed = [
        tag("option", title, value=value, selected=value == chosen)
        for value, title in options.items()
    ]
    if first:
        listed[0] = tag("optgroup", listed[0], label=first)
    return tag("select", listed, **attributes)


def box(value: str = "", **attributes: object) -> Markup:
    return tag("input", type="text", value=value, autocomplete="off", **attributes)


def step_button(content: Html, step: Mapping[str, object], **attributes: object) -> Markup:
    """Changes the recipe by one `Step`."""
    return tag("button", content, data_step=json.dumps(step), **attributes)


def setting_row(spec: Setting, control: Markup, doubt: str = "", look: str = "") -> Markup:
    """A control with the id `set-<name>`, under the setting's label, name and help."""
    in_label = spec.label.lower().startswith(spec.name.replace("_", " "))
    known_as = [] if in_label else [" ", tag("code", spec.name)]
    parts = [
        tag("label", [spec.label, *known_as], for_=f"set-{spec.name}"),
        control,
        tag("p", doubt, class_="doubt") if doubt else "",
        tag("p", spec.help, class_="help", id=f"help-{spec.name}"),
    ]
    return tag("div", parts, class_=f"setting {'doubtful' if doubt else look}")


def bars(counts: Iterable[int], about: str, levels: bool) -> Markup:
    """A small histogram, or with `levels` a bar for each. One row in a million still shows."""
    heights = list(counts)
    top, width = max(heights, default=0) or 1, 0.8 if levels else 0.92
    path = "".join(
        f"M{at} 20h{width}v-{1 + 19 * count / top:.1f}h-{width}z"
        for at, count in enumerate(heights)
        if count
    )
    return tag(
        "svg",
        tag("path", d=path),
        viewBox=f"0 0 {max(len(heights), 5)} 20",
        preserveAspectRatio="none",
        role="img",
        aria_label=about,
        class_="levels" if levels else None,
    )
