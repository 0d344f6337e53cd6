"""A hint to the processor, for kernels that jump through a table too large for its cache."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """Ask the processor for a row ahead of its use. One past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        array = context.make_array(table)(context, builder, given[0])
        at = [context.cast(builder, given[1], row, types.intp), context.get_constant(types.intp, 0)]
        address = cgutils.get_item_pointer(context, builder, table, array, at)
        flag = ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        call = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        builder.call(call, [builder.bitcast(address, cgutils.voidptr_t), flag(0), flag(3), flag(1)])

    return types.void(table, row), emit
