"""The list of groups, and the card of the chosen one: its name, its rule and its profile."""

from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.forms import box, joined, select, tag
from clusterdeck.components.small_table import swatch
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.explanation.conditions import Rule
from clusterdeck.engine.explanation.findings import Finding
from clusterdeck.engine.explanation.naming import LONGEST
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.segments.scene import SELECTION, Scene
from clusterdeck.pages.shared import selection
from clusterdeck.pages.shared.carried import sharing

_FINDINGS, _OUTCOMES = 10, 6
_LONGEST_QUERY = 20_000


def group_list(clusters: Scene, selected: Scene | None, shown: Scene) -> Markup:
    largest, total = max(clusters.found.sizes.values()), len(clusters.found.labels)

    def line(scene: Scene, number: int, value: str) -> Markup:
        size = scene.found.sizes[number]
        bar = f"background:{scene.colors[number]};width:{min(size / largest, 1):.1%}"
        cells = [
            tag("span", scene.label(number), title=scene.found.names[number]),
            tag("span", tag("b", style=bar), class_="bar"),
            tag("span", f"{size:,}"),
            tag("span", readouts.share_text(size / total)),
        ]
        pressed = str(scene is shown and number == scene.chosen).lower()
        marks = {"id": f"group-{value}", "data_sets": "group", "aria_pressed": pressed}
        return tag("button", cells, value=value, **marks)

    lines = [line(selected, 0, SELECTION)] if selected else []
    lines += [line(clusters, number, str(number)) for number in clusters.numbers]
    if more := len(clusters.found.sizes) - len(clusters.numbers):
        lines.append(tag("p", f"and {more:,} smaller ones, in the downloads", class_="help"))
    return joined(lines)


def name_box(scene: Scene) -> Markup:
    found, number = scene.found, scene.chosen
    dot = swatch(scene.colors[number], scene.group(number).short)
    if not isinstance(found, Segments):
        return tag("h2", [dot, f"The selection: {counted(found.sizes[0], found.data.unit)}"])
    marks = {"aria_label": "Name of the group", "maxlength": LONGEST["name"], "title": "Rename"}
    return joined([dot, box(found.names[number], **marks, **_editing(found, number, "name"))])


def note_box(scene: Scene) -> Markup:
    found, number = scene.found, scene.chosen
    if not isinstance(found, Segments):
        return Markup()
    marks = {"aria_label": "Note", "placeholder": "Add a note", "maxlength": LONGEST["note"]}
    return tag("textarea", found.notes.get(number, ""), **marks, **_editing(found, number, "note"))


def actions(scene: Scene, refusal: str) -> Markup:
    view, found, number = scene.view, scene.found, scene.chosen
    if not isinstance(found, Segments):
        return joined([*selection.uses(view), readouts.button("Clear", SELECTION, "")])
    others = [n for n in scene.numbers if n not in (number, NOISE)] * (number != NOISE)
    parts = []
    if others:
        options = {"": "Merge with…", **{str(n): scene.group(n).title for n in others}}
        marks = {"class_": "quiet", "aria_label": "Merge with another group"}
        parts.append(select(options, "", "", **marks, **_editing(found, number, "merge")))
    if len(members := found.naming.members(number)) > 1:
        text = f"Unmerge {', '.join(map(str, members))}"
        parts.append(tag("button", text, class_="quiet", **_editing(found, number, "unmerge")))
    if len(found.sizes) > 1:
        parts.append(readouts.button("Select them", "select", str(number)))
    own = {name: view.query[name] for name in sharing()["options"] if name in view.query}
    clustering = urlencode({"method": found.result.method} | own)
    compared = {"by": "cluster", "clustering": clustering, "group": found.names[number]}
    parts += selection.comparisons(view, **compared) * (number != NOISE)
    return joined([*parts, *[tag("p", refusal, role="alert")] * bool(refusal)])


def _editing(found: Segments, number: int, does: str) -> dict[str, object]:
    return {
        "id": f"segment-{does}-field",
        "data_does": does,
        "data_group": number,
        "data_made_for": found.naming.made_for,
    }


def rule_card(scene: Scene) -> Markup:
    found, rule = scene.found, scene.found.rule(scene.chosen)
    if not rule.clauses:
        return joined([tag("h3", "Rule"), rule_lines(rule)])
    judged = "Too few rows to hold any out, so the rule is untested."
    if rule.held_out:
        judged = Markup(
            '<b title="Of the rows that meet the rule, the share in the group">Precision {}</b> '
            'and <b title="Of the group, the share that meets the rule">recall {}</b> on held-out '
            "rows ({:,} of the group’s)."
        ).format(percent(rule.precision), percent(rule.recall), rule.held_out)
    title = f"SQL for the {counted(rule.matches, found.data.unit)} that it takes"
    parts = [tag("h3", "Rule"), rule_lines(rule), tag("p", judged, class_="help")]
    return joined([*parts, query(title, found.sql(scene.chosen))])


def rule_lines(rule: Rule) -> Markup:
    if not rule.clauses:
        return tag("div", "No rule on the columns tells these rows from others.", class_="help")
    lines = (tag("p", [tag("em", "or ")] * bool(at) + [line]) for at, line in enumerate(rule.lines))
    return tag("div", lines, class_="rule")


def percent(share: float | None) -> str:
    return "not defined" if share is None else f"{min(share, 0.99) if share < 1 else 1:.0%}"


def query(title: str, sql: str) -> Markup:
    if len(sql) > _LONGEST_QUERY:
        return tag("p", f"{title}: too long to show. It is in the Segments table.", class_="help")
    copy = tag("button", "Copy", class_="quiet", data_action="copySql")
    return tag("details", [tag("summary", title), copy, tag("pre", sql, tabindex=0)], class_="sql")


def profile_card(scene: Scene) -> Markup:
    each, found = scene.found.attributes.each, scene.found.findings(scene.chosen)
    found = [one for one in found if one.way != "same" or each[one.at].kind != "word"]
    used = [one for one in found if each[one.at].clustered]
    aside = [one for one in found if not each[one.at].clustered]
    sections = ("What sets it apart", used[:_FINDINGS]), ("Not clustered", aside[:_OUTCOMES])
    head = Markup(
        '<div class="finding head"><h3>{}</h3><span></span><span>Group</span><span>All</span></div>'
    )
    return joined(
        head.format(title) + joined(_finding(scene, one) for one in its)
        for title, its in sections
        if its
    )


def _finding(scene: Scene, finding: Finding) -> Markup:
    found, at, level = scene.found, finding.at, scene.found.level_of(finding)
    attribute = found.attributes.each[at]
    text = finding.phrase(attribute) if level is None else attribute.title_of(level)
    text = attribute.column if finding.way == "same" and level is None else text
    bar = f"background:{scene.colors[scene.chosen]};width:{finding.strength:.0%}"
    strength = f"Strength {finding.strength:.2f}: {finding.phrase(attribute)}"
    cells = [
        tag("span", text, title=text),
        tag("span", tag("b", style=bar), class_="bar", title=strength),
        tag("strong", found.evidence(scene.chosen, finding)),
        tag("span", found.evidence(None, finding)),
    ]
    kind = "finding same" if finding.way == "same" else "finding"
    return tag("button", cells, class_=kind, id=f"finding-{at}", data_column=at)
