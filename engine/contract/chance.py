"""The parameters of methods that start at random."""

from typing import Any

from clusterdeck.engine.contract.params import param

RESTARTS = 10


def restarts_param() -> Any:
    help = "Fresh starts to try. The best result is kept."
    return param(RESTARTS, legal=(1, 1000), folded=True, label="Restarts", help=help)


def seed_param(help: str = "Another seed gives other starts.") -> Any:
    return param(0, legal=(0, None), folded=True, label="Seed", help=help)
