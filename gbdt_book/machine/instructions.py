"""Two processor instructions that numba does not emit by itself.

Each is a Python function that says what it means, followed by its spelling in LLVM.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

CACHE_LINE = 64  # bytes


def add_to_row(table: NDArray[np.int64], i: int, values: tuple[int, ...]) -> None:
    """Add a few integers to a row of a table, in one vector instruction."""
    table[i] += values


def prefetch(table: NDArray[Any], i: int, j: int) -> None:
    """Start fetching `table[i, j]` from memory, because it will be needed soon."""


def aligned_integers(*shape: int) -> NDArray[np.int64]:
    """An empty array that starts a cache line, so that `add_to_row` never straddles two."""
    size = int(np.prod(shape))
    memory = np.empty(size + CACHE_LINE // 8, np.int64)
    skip = -memory.ctypes.data % CACHE_LINE // 8
    return memory[skip : skip + size].reshape(shape)


@intrinsic
def _add_to_row(_: Any, table: Any, i: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.IntType(64), len(values))
        array = context.make_array(table)(context, builder, args[0])
        if context.enable_boundscheck:  # numba adds no check to an intrinsic
            cgutils.do_boundscheck(context, builder, args[1], builder.extract_value(array.shape, 0))
        row = builder.gep(builder.bitcast(array.data, vector.as_pointer()), [args[1]])
        addend = ir.Constant(vector, None)
        for lane in range(len(values)):
            value = builder.extract_value(args[2], lane)
            addend = builder.insert_element(addend, value, ir.IntType(32)(lane))
        builder.store(builder.add(builder.load(row, align=8), addend), row, align=8)

    return types.void(table, types.intp, types.UniTuple(types.int64, len(values))), emit


@intrinsic
def _prefetch(_: Any, table: Any, i: Any, j: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(table)(context, builder, args[0])
        index = builder.add(builder.mul(args[1], builder.extract_value(array.shape, 1)), args[2])
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(array.data, [index]), pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep close, data

    return types.void(table, types.intp, types.intp), emit


overload(add_to_row, strict=False)(lambda *_: lambda table, i, row: _add_to_row(table, i, row))
overload(prefetch, strict=False)(lambda *_: lambda table, i, j: _prefetch(table, i, j))
