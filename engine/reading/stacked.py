"""Headers of several rows, such as "Sales" above "Q1" and "Q2", as one name for each column."""

from itertools import zip_longest

from clusterdeck.engine.reading.sample import Row


def fullest_row(stack: list[Row]) -> int:
    """The position of the names. The other rows hold group names or units."""
    return max(range(len(stack)), key=lambda at: len(set(stack[at]) - {""}))


def needs_joining(stack: list[Row]) -> bool:
    """Whether even the fullest row repeats a name, or has one that spans several below it."""
    at = fullest_row(stack)
    given = list(filter(None, stack[at]))
    columns = list(zip_longest(*stack[at:], fillvalue=""))
    spans = any(not name and any(below) for name, *below in columns[1:])
    return len(stack) > 1 and (spans or len(set(given)) < len(given))


def chosen_names(stack: list[Row]) -> Row:
    """The fullest row. A gap in it takes the name that stands above."""
    upwards = zip_longest(*stack[fullest_row(stack) :: -1], fillvalue="")
    return [next(filter(None, column), "") for column in upwards]


def joined_names(stack: list[Row]) -> Row:
    """Each column's cells from the top down. A group's name stands above its first column."""
    paths: list[tuple[str, ...]] = []
    for column in zip_longest(*stack, fillvalue=""):
        depth = next((at for at, cell in enumerate(column) if cell), 0)
        in_group = paths and any(paths[-1][depth:]) and paths[-1][0] != paths[-1][depth]
        paths.append(paths[-1][:depth] + column[depth:] if in_group else column)
    return [" ".join(dict.fromkeys(filter(None, path))) for path in paths]
