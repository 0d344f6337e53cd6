"""Why confidence misleads where lift does not."""

import math
from dataclasses import dataclass

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.learn.tea_rules import COLORS, chance_plot, squares
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.tea_rules import WITH_TEA, WITHOUT_TEA, TeaRule, tea_rules
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Step, Story

BASKETS, CONFIDENCE, OTHERS, LIFT, SECOND_CONFIDENCE, SECOND_LIFT, RANKING = range(7)


@dataclass(frozen=True, slots=True)
class Params:
    bread: int = param(
        66,
        legal=(0, WITHOUT_TEA),
        slider=(0, WITHOUT_TEA),
        label="Bread without tea",
        help=f"How many of the {WITHOUT_TEA} baskets without tea hold bread.",
    )


def tell(scene: Scene[Params]) -> Story:
    bread, honey = tea_rules(scene.job, scene.params.bread)

    def show(step: int) -> Step:
        rule = honey if step in (SECOND_CONFIDENCE, SECOND_LIFT) else bread
        blocks = {BASKETS: 0, CONFIDENCE: 1, SECOND_CONFIDENCE: 1}.get(step, 2)
        main = squares(rule, blocks, chance=blocks == 2 and step != OTHERS)
        judged = [bread] * (step >= LIFT) + [honey] * (step >= SECOND_LIFT)
        named = [bread] * (step >= CONFIDENCE) + [honey] * (step >= SECOND_CONFIDENCE)
        beside = [
            Panel("The rules", _table((bread, honey), named, judged, step == RANKING)),
            Panel("Confidence against chance", chance_plot(judged)),
        ]
        key = readouts.key("A square is a basket", [(f"with {rule.item}", COLORS[rule.item])])
        return Step(_caption(bread, honey, step), main, beside, key)

    return Story(RANKING + 1, show, OwnData("rules", {"method": "rules"}, "baskets"))


def _table(
    rules: tuple[TeaRule, ...], named: list[TeaRule], judged: list[TeaRule], ranked: bool
) -> Markup:
    def row(title: str, known: list[TeaRule], text: str) -> list[str]:
        return [title, *(text.format(rule) if rule in known else "?" for rule in rules)]

    rows = [
        row("Confidence", named, f"{{0.both}}/{WITH_TEA} = {{0.confidence:.0%}}"),
        row("All baskets", judged, "{0.overall:.0%}"),
        row("Lift", judged, "{0.lift:.2f}"),
    ]
    best = [
        (0, rules.index(max(rules, key=lambda rule: rule.confidence))),
        (2, rules.index(max(rules, key=lambda rule: rule.lift))),
    ]
    heads = ["If tea, then", *(swatch(COLORS[rule.item], rule.item) for rule in rules)]
    meaning = (
        "Confidence is the item’s share of the baskets with tea. Lift is that, divided by its "
        "share of all baskets."
    )
    return Markup('<div class="sums">{}</div>').format(
        small_table(heads, rows, best * ranked, meaning)
    )


def _lift(rule: TeaRule) -> str:
    division = f"Lift is {rule.confidence:.0%} / {rule.overall:.0%} = {rule.lift:.2f}"
    if math.isclose(rule.lift, 1):
        return f"{division}: tea says nothing at all about {rule.item}."
    side, likely = ("above", "more") if rule.lift > 1 else ("below", "less")
    return (
        f"{division}, which is {side} 1: a basket with tea is {likely} likely to hold {rule.item}."
    )


def _caption(bread: TeaRule, honey: TeaRule, step: int) -> str:
    better = "still bread" if bread.lift > honey.lift else "honey"
    better = "a tie" if math.isclose(bread.lift, honey.lift) else better
    return {
        BASKETS: f"A shop sold {WITH_TEA + WITHOUT_TEA} baskets, {WITH_TEA} of them with tea. "
        "What else does tea bring into a basket? A rule such as tea → bread claims an answer.",
        CONFIDENCE: f"Of the {WITH_TEA} baskets with tea, {bread.both} hold bread. So tea → bread "
        f"has a confidence of {bread.confidence:.0%}. That sounds like a strong rule.",
        OTHERS: f"But confidence never looks at the other {WITHOUT_TEA} baskets. Of those, "
        f"{bread.without_tea} hold bread, which is {bread.without_tea / WITHOUT_TEA:.0%}, against "
        f"{bread.confidence:.0%} with tea.",
        LIFT: f"Bread is in {bread.overall:.0%} of all baskets: the dashed line. If tea made no "
        f"difference, both blocks would be filled to that line. {_lift(bread)}",
        SECOND_CONFIDENCE: f"Now tea → honey. Only {honey.both} of the {WITH_TEA} baskets with tea "
        f"hold honey, a confidence of {honey.confidence:.0%}. A minimum confidence of 50% would "
        "keep the rule for bread, and throw this one away.",
        SECOND_LIFT: f"Yet honey is in just {honey.overall:.0%} of all baskets, and the block with "
        f"tea rises far above that line. {_lift(honey)}",
        RANKING: f"By confidence, bread wins with {bread.confidence:.0%} against "
        f"{honey.confidence:.0%}. By lift it is {better}: {honey.lift:.2f} for honey, "
        f"{bread.lift:.2f} for bread. Any item that nearly everyone buys makes confident rules. "
        "Lift asks whether the left side makes a difference.",
    }[step]


LESSON = Lesson(
    "Confidence and lift",
    "Step until the lift appears, then move Bread without tea. The confidence never moves. Can "
    "you make the lift exactly 1?",
    Params,
    tell,
    seconds=4,
)
