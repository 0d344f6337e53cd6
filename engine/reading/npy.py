"""NumPy's .npy files. Those that hold objects are pickles, and are never opened."""

import io
import math
import sys
import tokenize
import warnings

import numpy as np

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.unpack import DAMAGED

PICKLED = Problem(
    "The NumPy file holds Python objects, and opening those can run code. Save an array of "
    "numbers or text, or a CSV file."
)

NPY = b"\x93NUMPY"


def _check_letters(array: Array) -> None:
    for name in array.dtype.names or ():
        _check_letters(array[name])
    if array.dtype.kind == "U" and array.ravel().view(np.uint32).max(initial=0) > sys.maxunicode:
        raise ValueError("its text is not Unicode")


def npy_array(raw: bytes) -> Array:
    stream, form = io.BytesIO(raw), np.lib.format
    try:
        # NumPy warns of headers that Python 2 wrote, and reads them all the same.
        with warnings.catch_warnings(action="ignore"):
            first = form.read_magic(stream)[0] == 1
            header = form.read_array_header_1_0 if first else form.read_array_header_2_0
            shape, _, dtype = header(stream)
            if dtype.hasobject:
                raise PICKLED.error()
            limits.check_shape(math.prod(shape[:1]), math.prod(shape[1:]))
            if math.prod(shape) * dtype.itemsize > len(raw) - stream.tell():
                raise ValueError(f"it is too short for the shape {shape}")
            stream.seek(0)
            array = form.read_array(stream, allow_pickle=False)
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        _check_letters(array)
        return array
    except InputError:
        raise
    except (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise DAMAGED.error(format="NumPy", reason=error) from error
