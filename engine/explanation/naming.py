"""What the user says of a clustering's groups: names, merges and notes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xxhash

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import quoted

BAD_TEXTS = Problem("{what} takes a text for each cluster number, as in {{0: 'Regulars'}}.")
BAD_MERGE = Problem("merge takes lists of two or more cluster numbers, as in [[0, 3], [1, 2]].")
BAD_NAMING = Problem("The names, merges and notes are damaged. Make them again.")
TOO_LONG = Problem("A {what} may have {limit:,} characters, and {text} has more. Shorten it.")
NO_SUCH_CLUSTER = Problem("There is no cluster {number} here. The numbers run from {span}.")
NOISE_MERGED = Problem("Noise is not a group, so it cannot be merged. Leave -1 out.")
SAME_NAME = Problem("Two groups would be called {name}. Merge them, or choose another name.")
OTHER_CLUSTERING = Problem(
    "These names and merges were made for another clustering, whose groups hold other rows. Go "
    "back to its settings, or name the groups again."
)

LONGEST = {"name": 120, "note": 2_000}

Texts = tuple[tuple[int, str], ...]


@dataclass(frozen=True, slots=True)
class Naming:
    """By cluster number. Merged clusters go by the lowest of their numbers."""

    names: Texts = ()
    merges: tuple[tuple[int, ...], ...] = ()
    notes: Texts = ()
    # The `fingerprint` of the labels that the numbers refer to. Empty until it meets some.
    made_for: str = ""

    @classmethod
    def of(cls, names: Any = None, merge: Any = None, notes: Any = None) -> "Naming":
        """From values as people give them. Texts may be a list, and one merge a flat list."""
        return cls(_texts(names, "name"), _merges(merge), _texts(notes, "note"))

    @classmethod
    def from_data(cls, data: object) -> "Naming":
        if not isinstance(data, dict) or not isinstance(data.get("made_for", ""), str):
            raise BAD_NAMING.error()
        naming = cls.of(data.get("names"), data.get("merge"), data.get("notes"))
        return replace(naming, made_for=data.get("made_for", ""))

    def to_data(self) -> dict[str, Any]:
        """Ready for JSON and for `from_data`."""
        return {
            "names": {str(number): name for number, name in self.names},
            "merge": [list(members) for members in self.merges],
            "notes": {str(number): note for number, note in self.notes},
            "made_for": self.made_for,
        }

    def __bool__(self) -> bool:
        return bool(self.names or self.merges or self.notes)

    def bound_to(self, labels: Codes) -> "Naming":
        """This naming, checked against a clustering and from now on good for no other."""
        key = fingerprint(labels)
        if self and self.made_for not in ("", key):
            raise OTHER_CLUSTERING.error()
        low, high = int(labels.min()), int(labels.max())
        for number in (*dict(self.names + self.notes), *(n for each in self.merges for n in each)):
            if not low <= number <= high:
                raise NO_SUCH_CLUSTER.error(number=number, span=f"{low} to {high}")
        return replace(self.distinct(), made_for=key)

    def distinct(self) -> "Naming":
        """This naming, unless two groups have one name."""
        names = list(self.group_names.values())
        if len(set(names)) < len(names):
            raise SAME_NAME.error(name=quoted(max(names, key=names.count)))
        return self

    def members(self, number: int) -> tuple[int, ...]:
        """The clusters that are in one group with this one."""
        return next((members for members in self.merges if number in members), (number,))

    def merged(self, labels: Codes) -> Codes:
        """Each row's group. Other clusters keep their numbers, so a merge leaves gaps."""
        groups = labels.copy()
        for members in self.merges:
            groups[np.isin(labels, members)] = members[0]
        return groups

    @property
    def group_names(self) -> dict[int, str]:
        """A merged group is called after its first member that has a name."""
        return {self.members(number)[0]: name for number, name in reversed(self.names)}

    @property
    def group_notes(self) -> dict[int, str]:
        """A merged group has the notes of all its members."""
        notes: dict[int, list[str]] = {}
        for number, note in self.notes:
            notes.setdefault(self.members(number)[0], []).append(note)
        return {group: "\n".join(each) for group, each in notes.items()}

    def renamed(self, group: int, name: str) -> "Naming":
        """An empty name brings the proposed one back."""
        changes = {group: name} if name.strip() else dict.fromkeys(self.members(group), "")
        return replace(self, names=_texts(dict(self.names) | changes, "name"))

    def annotated(self, group: int, note: str) -> "Naming":
        changes = dict.fromkeys(self.members(group), "") | {group: note}
        return replace(self, notes=_texts(dict(self.notes) | changes, "note"))

    def merging(self, *numbers: int) -> "Naming":
        return replace(self, merges=_merges([*self.merges, numbers]))

    def unmerging(self, group: int) -> "Naming":
        return replace(self, merges=tuple(each for each in self.merges if group not in each))


def fingerprint(labels: Codes) -> str:
    """Equal for two clusterings exactly when each row has the same number in both.

    Links and saved analyses hold it, so it may never change.
    """
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(labels, "<i4").data)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _number(value: object) -> int:
    """By way of text, which turns away 1.5 and True."""
    return int(str(value))


def _texts(given: Any, what: str) -> Texts:
    if given is None:
        return ()
    try:
        listed = _is_list(given) and not hasattr(given, "items")
        pairs = {_number(n): text for n, text in (enumerate(given) if listed else given.items())}
        texts = {number: text.encode().decode().strip() for number, text in pairs.items()}
    except (ValueError, AttributeError) as error:
        raise BAD_TEXTS.error(what=f"{what}s") from error
    for text in texts.values():
        if len(text) > LONGEST[what]:
            raise TOO_LONG.error(what=what, limit=LONGEST[what], text=quoted(text))
    return tuple(sorted((number, text) for number, text in texts.items() if text))


def _merges(given: Any) -> tuple[tuple[int, ...], ...]:
    """Lists that share a cluster become one."""
    if given is None:
        return ()
    lists = list(given) if _is_list(given) else [given]
    if lists and not any(map(_is_list, lists)):
        lists = [lists]
    groups: list[set[int]] = []
    for each in lists:
        try:
            members = set(map(_number, each if _is_list(each) else ()))
        except ValueError as error:
            raise BAD_MERGE.error() from error
        if len(members) < 2:
            raise BAD_MERGE.error()
        if NOISE in members:
            raise NOISE_MERGED.error()
        joined = members.union(*(group for group in groups if group & members))
        groups = [*(group for group in groups if not group & members), joined]
    return tuple(sorted(tuple(sorted(group)) for group in groups))
