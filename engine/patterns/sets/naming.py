"""Lists of items and itemsets as users write them, and the item codes that they stand for.

Text such as `milk, bread & butter, Age=*` lists alternatives, of which `&` joins the items of one
set. It is cut up with the data's own names in hand, so a name may hold commas and `&` too. Lists
from Python are kept as JSON, which needs no guessing.
"""

import contextlib
import difflib
import json
import math
import re
from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Real
from typing import Any

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.problems import Problem

Sets = tuple[tuple[int, ...], ...]

MOST_SETS = 100_000

UNKNOWN_ITEM = Problem("{parameter} lists {name!r}, but no item is called that. {hint}")
NOT_ITEMS = Problem("{value!r:.80} is no list of items. Write it like 'milk, bread & butter'.")
TOO_MANY_SETS = Problem(
    f"The list stands for more than {MOST_SETS:,} itemsets. Join fewer wildcards with &."
)
BAD_GROUPS = Problem(
    "group_minsup must give items a support above 0 and at most 1, like "
    "'caviar, truffles: 0.001; Brand=*: 0.005', not {value!r:.80}."
)

_GROUP = re.compile(r"(.+?):\s*(\d*\.?\d+(?:[eE]-?\d+)?)\s*(%?)\s*(?:[;,]|$)", re.DOTALL)


def read_sets(value: Any) -> str | None:
    """The text of a list of alternatives. In a Python list, an inner list is one itemset."""
    if isinstance(value, str):
        return value.strip() or None
    listed = [_names_in(entry) for entry in ([value] if isinstance(value, Real) else _each(value))]
    return json.dumps(listed, ensure_ascii=False) if listed else None


def read_groups(value: Any) -> str | None:
    """The text of a support for each list of items, from text or from a mapping."""
    if isinstance(value, Mapping):
        pairs = [[key if isinstance(key, str) else _names_in(key), value[key]] for key in value]
        value = json.dumps(pairs, ensure_ascii=False, default=str) if pairs else ""
    text = str(value).strip()
    return text if groups_in(text) else None


def entries(text: str | None, names: tuple[str, ...]) -> list[list[str]]:
    """The alternatives in a list's text, each as the names or wildcards that it joins."""
    return _entries(text, _Finder(names)) if text else []


def sets_in(text: str | None, baskets: Baskets, parameter: str) -> Sets:
    """The itemsets that a list stands for, as ascending codes."""
    if not text:
        return ()
    finder, found = _Finder(baskets.names), set[tuple[int, ...]]()
    finder.add_groups(baskets.groups, whole=parameter == "group_minsup")
    for entry in _entries(text, finder):
        choices = [finder.codes(term, parameter) for term in entry]
        if len(entry) > 1 and len(found) + math.prod(map(len, choices)) > MOST_SETS:
            raise TOO_MANY_SETS.error()
        # In `Age=* & Age=*`, each wildcard stands for an item of its own.
        size = len(set(entry)) if all(len(codes) == 1 for codes in choices) else len(entry)
        chosen = (set(codes) for codes in product(*choices))
        found.update(tuple(sorted(codes)) for codes in chosen if len(codes) == size)
    if not found:
        raise NOT_ITEMS.error(value=text)
    return tuple(sorted(found))


def supports_in(text: str | None, baskets: Baskets) -> dict[int, float]:
    """The support asked of each item that is in a group: the lowest, if it is in several."""
    groups = sorted(groups_in(text) if text else (), key=lambda group: -group[1])
    return {
        code: share
        for items, share in groups
        for one in sets_in(items, baskets, "group_minsup")
        for code in one
    }


class _Finder:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._exact = {name: code for code, name in enumerate(names)}
        self._loose: dict[str, list[int]] = {}
        self._groups: dict[str, list[int]] = {}
        for code, name in enumerate(names):
            self._loose.setdefault(name.strip().casefold(), []).append(code)
        self.most_separators = max((name.count(",") + name.count("&") for name in names), default=0)

    def add_groups(self, groups: Mapping[str, tuple[str, ...]], whole: bool) -> None:
        """`dairy` and `level=dairy/*` are all in a group, and `level=dairy` its own item if any."""
        taken, code_of = set(self._loose), dict(self._exact)
        for group, members in groups.items():
            codes = [code_of[name] for name in (group, *members) if name in code_of]
            loose, bare = group.casefold(), group.partition("=")[2].casefold()
            self._groups[f"{loose}/*"] = codes
            if whole or group not in code_of:
                self._exact.pop(group, None)
                self._groups[loose] = codes
            if bare not in taken:
                self._groups[bare] = sorted({*self._groups.get(bare, ()), *codes})
            self.most_separators = max(self.most_separators, group.count(",") + group.count("&"))

    def matches(self, term: str) -> list[int]:
        """The item of this name, or else those in another letter case, or else a wildcard's."""
        if term in self._exact:
            return [self._exact[term]]
        loose = term.strip().casefold()
        if loose in self._groups:
            return self._groups[loose]
        if loose in self._loose or not loose.endswith("*"):
            return self._loose.get(loose, [])
        start = loose[:-1]
        return [c for name, codes in self._loose.items() if name.startswith(start) for c in codes]

    def codes(self, term: str, parameter: str) -> list[int]:
        if found := self.matches(term):
            return found
        if self.matches(f"{term}=*"):
            hint = f"For any value of it, write {term}=*."
        else:
            near = difflib.get_close_matches(term[:100], self._names) or self._names[:3]
            hint = f"Items are written like {', '.join(map(repr, near)) or 'in the data'}."
        raise UNKNOWN_ITEM.error(parameter=parameter, name=term[:100], hint=hint)


def _entries(text: str, finder: _Finder) -> list[list[str]]:
    if not finder.matches(text) and (listed := _json_list(text)) is not None:
        return [_names_in(entry) for entry in listed]
    pieces = re.split("([,&])", text)
    found: list[list[str]] = [[]]
    first = 0
    while first < len(pieces):
        # The longest run of pieces that is a name, or else one piece.
        last = min(first + 2 * finder.most_separators, len(pieces) - 1)
        while last > first and not finder.matches("".join(pieces[first : last + 1]).strip()):
            last -= 2
        if term := "".join(pieces[first : last + 1]).strip():
            found[-1].append(term)
        if pieces[last + 1 : last + 2] == [","]:
            found.append([])
        first = last + 2
    return [entry for entry in found if entry]


def groups_in(text: str) -> list[tuple[str | None, float]]:
    """Each list of items in the text, with its support."""
    try:
        if (listed := _json_list(text)) is not None:
            groups = [(read_sets(items), float(share)) for items, share in listed]
        else:
            groups, at = [], 0
            while at < len(text):
                if not (match := _GROUP.match(text, at)):
                    raise ValueError
                share = float(match[2]) / (100 if match[3] else 1)
                groups.append((match[1].strip(), share))
                at = match.end()
    except (ValueError, TypeError, OverflowError):
        raise BAD_GROUPS.error(value=text) from None
    if not all(items and 0 < share <= 1 for items, share in groups):
        raise BAD_GROUPS.error(value=text)
    return groups


def _json_list(text: str) -> list[Any] | None:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(text), list):
            return listed
    return None


def _each(value: Any) -> list[Any]:
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        raise NOT_ITEMS.error(value=value)
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def _names_in(entry: Any) -> list[str]:
    names = [entry] if isinstance(entry, str | Real) else _each(entry)
    if not names or not all(isinstance(name, str | Real) for name in names):
        raise NOT_ITEMS.error(value=entry)
    return [str(name) for name in names]
