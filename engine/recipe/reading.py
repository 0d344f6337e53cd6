"""The settings that say how a file's bytes become cells."""

import codecs
from dataclasses import dataclass

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.setting import BAD_CHOICE, number, setting, text

BAD_ENCODING = Problem("encoding {value!r} is unknown. Use a name such as utf-8 or cp1252.")

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " ", "none": ""}
DECIMAL_MARKS = {"point": ".", "comma": ","}

# Python lists these among its encodings, but no file is saved in one.
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")


def name_of(mark: str, names: dict[str, str]) -> str:
    """The name of a separator or a decimal mark, if it has one."""
    return next((name for name, each in names.items() if each == mark), mark)


def _encoding(name: str, value: object) -> str:
    try:
        found = codecs.lookup(text(name, value)).name
        "a".encode(found)
    except (LookupError, ValueError) as error:
        raise BAD_ENCODING.error(value=value) from error
    if found in _NOT_FOR_FILES:
        raise BAD_ENCODING.error(value=value)
    return found


def _separator(name: str, value: object) -> str:
    given = name_of(text(name, value).replace("\\t", "\t"), SEPARATORS)
    if given.lower() in SEPARATORS:
        return given.lower()
    if len(given) == 1 and given.isascii() and given not in '"\0\r\n':
        return given
    raise BAD_CHOICE.error(name=name, choices=f"{', '.join(SEPARATORS)} or a sign", value=value)


def _decimal(name: str, value: object) -> str:
    if (given := name_of(text(name, value), DECIMAL_MARKS).lower()) not in DECIMAL_MARKS:
        raise BAD_CHOICE.error(name=name, choices=", ".join(DECIMAL_MARKS), value=value)
    return given


@dataclass(frozen=True)
class Reading:
    sheet: str | None = setting(
        None, "Sheet", "The sheet of a workbook, file of a zip archive or list of a JSON file."
    )
    encoding: str | None = setting(
        None, "Encoding", "How the file stores letters, such as utf-8 or cp1252.", read=_encoding
    )
    separator: str | None = setting(
        None,
        "Separator",
        "What stands between cells: comma, semicolon, tab, bar, space, none or any one sign.",
        read=_separator,
    )
    decimal: str | None = setting(
        None, "Decimal mark", "Whether 1.5 is written with a point or a comma.", read=_decimal
    )
    header: int | None = setting(
        None,
        "Header line",
        "The number of the line with the column names; 0 if there is none.",
        read=number(0, whole=True),
    )
    footer: int | None = setting(
        None,
        "Lines to drop at the end",
        "How many lines of notes or totals end the file, empty ones aside; 0 keeps all.",
        read=number(0, whole=True),
    )
    missing: tuple[str, ...] = setting(
        (), "Codes for missing", "Further values that mean missing, such as -200.", shape="list"
    )
    types: tuple[tuple[str, str], ...] = setting(
        (),
        "Column types",
        "The type of a column, as in zip=category, where the inferred one is wrong.",
        shape="per_column",
        choices={"numeric": "Number", "category": "Category", "text": "Text", "date": "Date"},
    )
    date_order: str | None = setting(
        None,
        "Dates such as 01/02/2024",
        "Whether 01/02/2024 has the day (dmy) or the month (mdy) first.",
        choices={"dmy": "Day first", "mdy": "Month first"},
    )
