"""Counts and lists as they read in a notice."""

from collections.abc import Iterable

_LISTED = 6
_QUOTED = 40


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('series') else 's'}"


def listed(names: Iterable[str], before_last: str = ", ") -> str:
    every = list(names)
    if (rest := len(every) - _LISTED) > 1:
        return f"{', '.join(every[:_LISTED])} and {rest:,} more"
    return before_last.join([", ".join(every[:-1]), every[-1]] if every[1:] else every)


def quoted(text: str) -> str:
    return repr(text if len(text) <= _QUOTED else text[:_QUOTED] + "…")


def skipped(count: int, noun: str, detail: str = "") -> list[str]:
    """The notice for what was left out, or none if nothing was."""
    return [f"Left out {counted(count, noun)} {detail}".rstrip() + "."] if count else []
