"""What an analysis is made of: checked JSON objects, whose arrays lie in files beside them."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from clusterdeck.engine.arrays import Array


class Part(BaseModel):
    """Read with a function from a member's name to its array as the context; written with a
    dict as the context, which gains the arrays."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} do not match")


def _reader(dtype: type, dimensions: int) -> PlainValidator:
    def read(value: Any, info: Any) -> Array:
        array = np.ascontiguousarray(value, dtype) if info.context is None else info.context(value)
        if array.dtype != dtype or array.ndim != dimensions or not np.isfinite(array).all():
            raise ValueError("the array has another type or shape, or is not finite")
        return np.asarray(np.require(array, requirements=["C", "A", "W"]))

    return PlainValidator(read)


def _name(array: Array, info: Any) -> str:
    name = f"arrays/{len(info.context)}.npy"
    info.context[name] = array
    return name


_WRITER = PlainSerializer(_name)

Numbers = Annotated[Array, _reader(np.float64, 1), _WRITER]
Grid = Annotated[Array, _reader(np.float64, 2), _WRITER]
Grids = Annotated[Array, _reader(np.float64, 3), _WRITER]
Wholes = Annotated[Array, _reader(np.int32, 1), _WRITER]
Flags = Annotated[Array, _reader(np.bool_, 1), _WRITER]
Checksums = Annotated[Array, _reader(np.uint64, 1), _WRITER]
