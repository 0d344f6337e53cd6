"""How a file was read, as `inspect` prints it."""

import json
from argparse import Namespace
from collections.abc import Iterable

import pandas as pd

from clusterdeck.engine.dataset import Dataset


def print_description(data: Dataset, arguments: Namespace) -> None:
    described = data.describe()
    if arguments.json:
        print(json.dumps(described, indent=2))
        return
    print(f"kind: {described['kind']}\nrows: {described['rows']:,}\n")
    print(pd.DataFrame(described["columns"]).to_string(index=False))
    print_notices(described["notices"])


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"note: {notice}")
