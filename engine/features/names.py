"""What a column's name says about it, and finding the column that a recipe names."""

import difflib
import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.limits import MAX_COLUMNS
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.reshaping import Reshaping
from clusterdeck.engine.recipe.setting import column, declared

UNKNOWN_COLUMN = Problem("There is no column called {name!r} for {setting}. {hint}")

# Patterns over squeezed names, in English, German, French, Spanish, Italian, Portuguese and Dutch.
CUSTOMERS = "customer|cust|cliente?|kunden?|klant"
PEOPLE = (
    "user(?:pseudo)?|member|visitor|patient|account|person|student|employee|shopper|buyer"
    "|household|donor|(?:be)?nutzer|utilisateur|usu[aá]rio|utente"
)
ORDERS = (
    "basket|invoice|transaction|trans|txn|order|receipt|bill|ticket|cart|rechnungs?|bestell(?:ung)?"
    "|auftrags?|beleg|bon|transaktions?|fa[ct]?tur[ae]|commande|pedido|ordine|factuur"
)
ITEMS = "item|product|article|artikel|produkt|produit|produc?to|art[ií]culo|prodotto|articolo"
_NUMBER = "id|no|nr|number|nummer|key|code"


def numbered(things: str) -> str:
    """The pattern for the number of such a thing, as in order_no and id_pedido."""
    before = "id|n[uú]m[eé]ro|c[oó]d(?:e|igo|ice)?"
    return f"(?:{things})(?:{_NUMBER})|(?:{before})(?:de)?(?:{things})"


_THINGS = (
    f"{CUSTOMERS}|{PEOPLE}|{ORDERS}|{ITEMS}|case|session|row|record|passenger|stock|serial|phone"
    "|respondent|participant|subject"
)
_LABEL = re.compile(
    "(?:true|known|actual)?(?:label|class|target|cluster|species)(?:id|name|label)?"
    "|labels|groundtruth|variety|digit"
).fullmatch
_ID = re.compile(
    f"{numbered(_THINGS)}|rownames?|unnamed0|indexlevel0|zip(?:code)?|post(?:al)?code|plz"
    "|sku|ean|isbn|barcode"
).fullmatch
# These also name counts and flags, as phone does for whether there is one.
_MAYBE_ID = re.compile(
    f"(?:{_THINGS})num|(?:sample|card|policy).*(?:{_NUMBER}|num)|(?:s|sl|sr)?no|nr|index|idx"
    f"|{CUSTOMERS}|invoice|respondent|participant|subject|(?:tele)?(?:ph|f)one?"
).fullmatch


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


@functools.lru_cache(maxsize=MAX_COLUMNS)
def says_label(name: str) -> bool:
    return bool(_LABEL(squeezed(name)))


@functools.lru_cache(maxsize=MAX_COLUMNS)
def says_id(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]
    return bool(_ID(squeezed(name))) or words[0] == "id" or words[-1] in ("id", "uuid", "guid")


@functools.lru_cache(maxsize=MAX_COLUMNS)
def may_say_id(name: str) -> bool:
    return bool(_MAYBE_ID(squeezed(name)))


def spelled_as(wanted: Iterable[str], names: list[str]) -> dict[str, str]:
    """Each wanted name that is among `names`, as spelled there. Case and spacing may differ."""
    known, asked = set(names), set(wanted)
    found = {name: name for name in asked & known}
    if asked - known:
        alike = defaultdict(list)
        for name in known - asked:
            alike[squeezed(name)].append(name)
        found |= {n: alike[squeezed(n)][0] for n in asked - known if len(alike[squeezed(n)]) == 1}
    return found


def unknown_column(name: str, setting: str, names: list[str]) -> InputError:
    close = [each for each in names if squeezed(each) == squeezed(name)]
    close = close or difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(names)}."
    return UNKNOWN_COLUMN.error(name=name, setting=setting, hint=hint)


def check_types(recipe: Recipe, names: list[str]) -> None:
    """Reading passes over an unknown name in `types`, for the sake of saved recipes."""
    known = {name.strip().casefold() for name in names}
    for name, _ in () if recipe.fitted else recipe.types:
        if name.strip().casefold() not in known:
            raise unknown_column(name, "types", names)


def with_exact_names(recipe: Recipe, names: list[str], part: type = Recipe) -> Recipe:
    """The recipe with the columns in `part` spelled as in `names`."""
    known = set(names)

    def exact(name: str, setting: str) -> str:
        if name in known:
            return name
        if found := spelled_as([name], names):
            return found[name]
        # New rows need only the features of a saved recipe, and those are checked on their own.
        if recipe.fitted and (setting in declared(Preparing) or setting == "types"):
            return name
        raise unknown_column(name, setting, names)

    changes: dict[str, Any] = {}
    for name, spec in declared(part).items():
        if (value := getattr(recipe, name)) is spec.default:
            continue
        if value and spec.shape == "per_column" and name not in declared(Reshaping):
            changes[name] = tuple({exact(each, name): its for each, its in value}.items())
        elif value is not None and spec.read is column:
            if spec.shape == "list":
                changes[name] = tuple(dict.fromkeys(exact(each, name) for each in value))
            else:
                changes[name] = exact(value, name)
    return recipe.having(**changes) if changes else recipe
