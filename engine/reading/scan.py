"""Large, plainly written files, split and converted in one pass on all cores.

Arrow takes twice as long, and cannot tell the number 7 from the id 007 without keeping the text.
Whatever is not plain is left to it.
"""

from fractions import Fraction

import numpy as np
import pyarrow as pa

from clusterdeck.engine.arrays import Array, Indices, Mask, Matrix
from clusterdeck.engine.reading.levels import TEXT, Text
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.parallel import spread

_BLOCK_BYTES = 2**20
_NEWLINE, _SPACE, _PLUS, _MINUS, _ZERO, _UPPER_E, _LOWER_E = b"\n +-0Ee"
# As an unsigned index, which spares the check for a negative one.
_ONE, _TEN = np.uint64(1), np.uint64(10)
# Fits in 63 bits.
_MOST_DIGITS = 18
# Longer whole numbers may be ids, whose last digits a float would lose.
_MOST_WHOLE_DIGITS = 15
_EXACT_POWER = 22
_REACH = 250


def _powers() -> Matrix:
    """Each power of ten as the nearest float, and what that is off by."""
    exact = [Fraction(10) ** power for power in range(-_REACH, _REACH + 1)]
    return np.array([(float(each), float(each - Fraction(float(each)))) for each in exact])


_POWERS = _powers()


@kernel()
def _halves(value: float) -> tuple[float, float]:
    """Dekker's split: products of such halves are exact."""
    scaled = value * 134217729.0
    high = scaled - (scaled - value)
    return high, value - high


@kernel(inline=True)
def _scaled(digits: int, power: int) -> float:
    """The float nearest to digits × 10^power, or NaN if that is too close to call."""
    high = float(digits)
    if digits < 2**53 and -_EXACT_POWER <= power <= 0:
        return float(high / _POWERS[_REACH - power, 0])
    if abs(power) > _REACH:
        return np.nan
    ten, ten_rest = _POWERS[_REACH + power, 0], _POWERS[_REACH + power, 1]
    (a, b), (c, d), product = _halves(high), _halves(ten), high * ten
    rest = ((a * c - product) + a * d + b * c) + b * d
    rest += high * ten_rest + float(digits - int(high)) * ten
    # The sum is good to about 100 bits, so both ends of a far wider margin must round alike.
    margin = product * 2.0**-90
    value = product + (rest + margin)
    return float(value) if value == product + (rest - margin) else np.nan


@kernel(inline=True)
def _digits(text: Array, at: np.uint64, value: np.uint64) -> tuple[np.uint64, np.uint64]:
    while np.uint64(text[at] - _ZERO) < _TEN:
        value = value * _TEN + np.uint64(text[at] - _ZERO)
        at += _ONE
    return at, value


@kernel(inline=True)
def _number(text: Array, at: np.uint64, mark: int) -> tuple[np.uint64, float]:
    """Where a number ends, and its value; NaN unless it is written as programs write them."""
    negative = text[at] == _MINUS
    first = at + np.uint64(negative)
    at, digits = _digits(text, first, np.uint64(0))
    count, power = np.int64(at - first), np.int64(0)
    if count == 0 or (count > 1 and text[first] == _ZERO):
        return at, np.nan
    if text[at] == mark:
        point = at + _ONE
        at, digits = _digits(text, point, digits)
        power = -np.int64(at - point)
        count -= power
    if count > _MOST_WHOLE_DIGITS:
        # Zeros in front do not count, and a 19th digit may fit.
        while text[first] == _ZERO or text[first] == mark:
            count -= text[first] == _ZERO
            first += _ONE
        if power == 0 or count > _MOST_DIGITS + (text[first] < _ZERO + 9):
            return at, np.nan
    if text[at] == _LOWER_E or (text[at] == _UPPER_E and power < 0):
        down = text[at + _ONE] == _MINUS
        first = at + _ONE + np.uint64(down or text[at + _ONE] == _PLUS)
        at, exponent = _digits(text, first, np.uint64(0))
        if at == first or at - first > 3:
            return at, np.nan
        power += -np.int64(exponent) if down else np.int64(exponent)
    value = _scaled(np.int64(digits), power)  # type: ignore[arg-type]
    return at, value * (1.0 - 2.0 * negative)


@kernel()
def _scan(
    text: Array,
    base: int,
    row: int,
    signs: tuple[int, int, int],
    numeric: Mask,
    numbers: Matrix,
    spans: Array,
    failed: Mask,
) -> bool:
    """Fills the rows of `text`, which ends with a line break. False if a line is not plain.

    `numbers` and `spans` are one array. A text cell is its offset << 32 | its length. A numeric
    column with anything else in it is marked in `failed`.
    """
    delimiter, quote, mark = signs
    at, width = np.uint64(0), len(numeric)
    while at < len(text):
        for column in range(width):
            start = at
            if numeric[column]:
                at, value = _number(text, at, mark)
                numbers[column, row] = value
                if value != value or (text[at] != delimiter and text[at] != _NEWLINE):
                    at = start
                    failed[column] |= text[at] != delimiter and text[at] != _NEWLINE
            if at == start:
                if text[at] == quote:
                    start = at = at + _ONE
                    while text[at] != quote and text[at] != _NEWLINE:
                        at += _ONE
                    if text[at] != quote:
                        return False
                    length = at - start
                    at += _ONE
                elif text[at] == _SPACE and text[at + _ONE] == quote:
                    return False
                else:
                    while text[at] != delimiter and text[at] != _NEWLINE:
                        at += _ONE
                    length = at - start
                if not numeric[column]:
                    spans[column, row] = (base + np.int64(start)) << 32 | np.int64(length)
            # A short row stays at its line break, so its other cells are empty.
            if text[at] == delimiter and column < width - 1:
                at += _ONE
            elif text[at] != _NEWLINE:
                return False
        at += _ONE
        row += 1
    return True


# It allocates nothing, and counting references to `text` would take longer than the parsing.
_scan.targetoptions["_nrt"] = False  # type: ignore[attr-defined]


@kernel()
def _gather(text: Array, spans: Indices, offsets: Indices, gathered: Array) -> None:
    target = np.uint64(0)
    for row in range(len(spans)):
        offsets[row], source = target, np.uint64(spans[row] >> 32)
        for _ in range(spans[row] & 0xFFFFFFFF):
            gathered[target] = text[source]
            source, target = source + _ONE, target + _ONE
    offsets[-1] = target


def scanned_cells(
    data: bytes, offset: int, delimiter: str, quote: str, mark: str, numeric: list[bool]
) -> list[Text] | None:
    """From `offset` on: floats for the `numeric` columns that are so, and text for the others."""
    codes = np.frombuffer(data, np.uint8)
    starts = [offset]
    while (end := data.find(b"\n", starts[-1] + _BLOCK_BYTES) + 1) not in (0, len(data)):
        starts.append(end)
    last = data[starts[-1] :].removesuffix(b"\n") + b"\n"
    blocks = [*np.split(codes, starts)[1:-1], np.frombuffer(last, np.uint8)]
    rows = np.cumsum([0, *spread(lambda block: np.count_nonzero(block == _NEWLINE), blocks)])
    numbers = np.empty((len(numeric), rows[-1]))
    spans = numbers.view(np.int64)
    # The text has no NUL, so that stands for none.
    signs = ord(delimiter or "\0"), ord(quote or "\0"), ord(mark.strip(delimiter) or "\0")
    plain, failed = np.array(numeric), np.zeros(len(numeric), dtype=bool)

    def scan(at: int) -> bool:
        # Its own, since threads that write to one small array slow each other down.
        own = np.zeros_like(failed)
        done = _scan(blocks[at], starts[at], rows[at], signs, plain, numbers, spans, own)
        failed[own] = True
        return done

    def column(at: int) -> Text:
        if plain[at]:
            return pa.array(numbers[at], from_pandas=bool(np.isnan(numbers[at]).any()))
        lengths, offsets = spans[at].astype(np.int32), np.empty(rows[-1] + 1, dtype=np.int64)
        gathered = np.empty(lengths.sum(), dtype=np.uint8)
        _gather(codes, spans[at], offsets, gathered)
        buffers = np.packbits(lengths > 0, bitorder="little"), offsets, gathered
        return pa.Array.from_buffers(TEXT, rows[-1], list(map(pa.py_buffer, buffers)))

    while all(spread(scan, range(len(blocks)))):
        if not (failed & plain).any():
            return spread(column, range(len(numeric)))
        plain &= ~failed
    return None
