"""How much data is accepted. Each limit is checked before the memory is taken."""

from clusterdeck.engine.problems import Problem

# For the file as it is, and again for what it unpacks to.
MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
# For rows times columns of a table, and again for its feature matrix.
MAX_CELLS = 250_000_000
MAX_JSON_VALUES = 100_000_000
MAX_NESTING = 64
MAX_PIXELS = 150_000_000
# Files in a zip archive, and archives within archives.
MAX_MEMBERS = 100_000
MAX_PACKINGS = 3

TOO_MANY_BYTES = Problem(
    "The file {verb} more than {limit:,} bytes. Load a sample of its rows, or fewer columns."
)
TOO_LARGE = Problem("The data has {count:,} {what}; the limit is {limit:,}. Load a part of it.")


def check_bytes(count: int, verb: str) -> None:
    if count > MAX_BYTES:
        raise TOO_MANY_BYTES.error(verb=verb, limit=MAX_BYTES)


def check_count(count: int, what: str, limit: int) -> None:
    if count > limit:
        raise TOO_LARGE.error(what=what, count=count, limit=limit)


def check_shape(rows: int, columns: int = 1) -> None:
    check_count(rows, "rows", MAX_ROWS)
    check_count(columns, "columns", MAX_COLUMNS)
    check_count(rows * columns, "cells", MAX_CELLS)
