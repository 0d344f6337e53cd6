"""Refusing a recipe that does not fit its table, before anything is built."""

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features import filters
from clusterdeck.engine.features.names import with_exact_names
from clusterdeck.engine.kinds.form import Form
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.setting import column, declared

NO_COLUMNS = Problem(
    "{name} has one {unit} a line and no columns, so {setting} does not apply. Leave it out, or "
    "load the file with kind set to table."
)
ROLE_NEEDED = Problem("Cannot tell which column holds the {role}. Set {role} to one of {names}.")
SAME_COLUMN = Problem("{name} cannot be both the {first} and the {second}. Choose another column.")


def check_lists(table: Table, recipe: Recipe) -> None:
    if table.lists is None:
        return
    ordered = isinstance(table.lists, Sequences)
    kinds = ("baskets", "sequences", "events") if ordered else ("baskets",)
    views = ("baskets", "ticks", "journeys", "cases") if ordered else ("baskets", "ticks")
    unfit = [f"kind {recipe.kind}"] * (recipe.kind not in (None, *kinds))
    unfit += [f"view {recipe.view}"] * (recipe.view not in (None, *views))
    tabled = declared(Preparing) if recipe.view in ("ticks", "cases") else ("top_by",)
    unfit += [
        name
        for name, spec in declared(Recipe).items()
        if (spec.read is column or name == "where") and getattr(recipe, name) and name not in tabled
    ]
    if unfit:
        unit = "sequence" if ordered else "basket"
        raise NO_COLUMNS.error(name=table.name, unit=unit, setting=unfit[0])


def check_settings(table: Table, form: Form, recipe: Recipe) -> Recipe:
    """The recipe with its columns spelled as in the table, unless they are a view's."""
    names = [field.name for field in table.fields]
    for role in form.settings[: form.needed]:
        if not getattr(recipe, role):
            raise ROLE_NEEDED.error(role=role, names=listed(names))
    # A basket may be all that a customer bought, and a case may be one order.
    sharing = "top_by", "steps", "basket" if recipe.case else "customer"
    holder: dict[str, str] = {}
    for role in form.settings:
        named = declared(Recipe)[role].read is column and role not in sharing
        if named and (name := getattr(recipe, role)) and holder.setdefault(name, role) != role:
            raise SAME_COLUMN.error(name=name, first=holder[name], second=role)
    if recipe.view or recipe.kind in ("series", "table", "image") or table.lists is not None:
        return recipe
    filters.check_columns(recipe, table)
    return with_exact_names(recipe, names, Preparing)
