"""A number for each of a few dozen rows, held in vector registers.

A plain loop over the lanes keeps its sums in memory and cannot turn comparisons into bits. These
operations work only inside kernels. They round as scalar ones do, on any processor.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike

from clusterdeck.engine.arrays import Array

LANES = 32
# The entries of a list that move at once.
RUN = 8

_LINE_BYTES = 64
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))

_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """An empty array that starts on a cache line. Vectors that straddle two load at half speed."""
    size = math.prod(shape)
    spare = np.empty(size + _LINE_BYTES, dtype)
    return spare[-spare.ctypes.data % _LINE_BYTES // spare.itemsize :][:size].reshape(shape)


def _address(context: Any, builder: Any, kinds: Any, given: Any, size: int = LANES) -> Any:
    """Of so many entries of a contiguous array, from an index on."""
    array = context.make_array(kinds[0])(context, builder, given[0])
    parts = zip(cgutils.unpack_tuple(builder, given[1]), kinds[1], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    first = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    entry = context.get_data_type(kinds[0].dtype)
    return builder.bitcast(first, ir.VectorType(entry, size).as_pointer())


def _splat(builder: Any, value: Any, size: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, size)(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, size)(None))


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, given), align=8)

    return _LANES(array, index), emit


@_operation
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, signature.args, given), align=8)

    return types.void(array, index, lanes), emit


@_operation
def filled(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _splat(builder, given[0])

    return _LANES(types.float64), emit


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return _LANES(one, other), lambda _, builder, __, given: combine(builder, *given)

    return _operation(typed)


def _pick(builder: Any, one: Any, other: Any, order: str) -> Any:
    return builder.select(builder.fcmp_ordered(order, one, other), one, other)


def _call(builder: Any, name: str, lanes: Any) -> Any:
    form, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{LANES}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, form, name), [lanes])


def _squared_gap(builder: Any, one: Any, other: Any) -> Any:
    difference = builder.fsub(one, other)
    return builder.fmul(difference, difference)


plus = _lane_by_lane(ir.IRBuilder.fadd)
times = _lane_by_lane(ir.IRBuilder.fmul)
lower = _lane_by_lane(partial(_pick, order="<"))
higher = _lane_by_lane(partial(_pick, order=">"))
gap = _lane_by_lane(lambda builder, *both: _call(builder, "fabs", builder.fsub(*both)))
squared_gap = _lane_by_lane(_squared_gap)


@_operation
def root(_: Any, lanes: Any) -> Any:
    return _LANES(lanes), lambda _, builder, __, given: _call(builder, "sqrt", given[0])


@_operation
def below(_: Any, lanes: Any, limits: Any) -> Any:
    """A bit for each lane that is below its limit."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *given), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, limits), emit


@_operation
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest bit that is set. `bits &= bits - 1` clears it."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@_operation
def shift_run(_: Any, costs: Any, found: Any, index: Any, cost: Any, point: Any, after: Any) -> Any:
    """In `RUN` falling costs from `index`, those above `cost` move a slot towards the front.

    The new pair fills the gap, or else `after` does, which is the pair that follows the run.
    """

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        following = ir.VectorType(_INT, RUN)(list(range(1, RUN + 1)))
        moves = []
        for at, last in enumerate(cgutils.unpack_tuple(builder, given[5])):
            kinds = signature.args[at], signature.args[2]
            address = _address(context, builder, kinds, (given[at], given[2]), RUN)
            old = builder.load(address, align=4)
            moved = builder.shuffle_vector(old, _splat(builder, last, RUN), following)
            moves.append((address, old, moved, _splat(builder, given[3 + at], RUN)))
        _, old, moved, new = moves[0]
        changes, shifts = (builder.fcmp_ordered(">", each, new) for each in (old, moved))
        for address, old, moved, new in moves:
            result = builder.select(shifts, moved, builder.select(changes, new, old))
            builder.store(result, address, align=4)

    return types.void(costs, found, index, types.float64, found.dtype, after), emit
