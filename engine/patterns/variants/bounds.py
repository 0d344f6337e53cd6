"""What a list of patterns says of itself when a limit has cut it short."""

from dataclasses import replace
from decimal import ROUND_CEILING, Context

from clusterdeck.engine.contract.outcomes import Patterns


def cut_short(patterns: Patterns, lost: float) -> Patterns:
    """`lost` is the highest minsup at which some may be missing, or 0."""
    if not lost:
        return patterns
    share = float(Context(3, ROUND_CEILING).create_decimal(lost * (1 + 1e-9)))
    whole = f"The list is complete from minsup {share} up." if share <= 1 else ""
    notice = f"The search stopped at its limit, and kept the most frequent. {whole}".rstrip()
    return replace(
        patterns,
        complete=False,
        notices=(f"{notice} Raise minsup, or lower max_length.", *patterns.notices),
        complete_from=share if whole else None,
    )
