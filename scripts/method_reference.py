"""Write docs/methods/parameters.md from the declarations: `python -m scripts.method_reference`."""

import re
from pathlib import Path

from clusterdeck.engine import registry
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared

PAGE = Path(__file__).parents[1] / "docs/methods/parameters.md"

INTRODUCTION = """# Parameters

A parameter has one name in Python (`min_samples=5`), in a URL (`min_samples=5`) and on the
command line (`--min-samples 5`). Each method's own page says how its defaults come from the data.
This page is written by `uv run python -m scripts.method_reference`.
"""


def page_of(method: str) -> str:
    """The link in the row of the methods' contents that names it."""
    contents = PAGE.with_name("README.md").read_text("utf-8")
    return re.findall(rf"`{method}`.*\| (\[.*\)) \|", contents)[0]


def reference() -> str:
    lines = [INTRODUCTION, "## Loading\n", "| Argument | Choices | Meaning |", "|---|---|---|"]
    for setting in declared(Recipe).values():
        choices = ", ".join(f"`{choice}`" for choice in setting.choices)
        lines.append(f"| `{setting.name}` | {choices} | {setting.help} |")
    for method in map(registry.find, registry.FAMILIES):
        lines += [f"\n## `{method.name}`\n\n{method.summary} See {page_of(method.name)}.\n"]
        lines += ["| Parameter | Values | Default | Meaning |", "|---|---|---|---|"]
        lines += [
            f"| `{name}` | {spec.legal_text} | {spec.default_text} | {spec.help} |"
            for name, spec in method.params.items()
        ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
