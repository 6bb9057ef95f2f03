"""Two operations that numba has no words for, in portable LLVM.

LLVM lowers them to whatever the processor has: AVX-512, AVX2, SSE or NEON.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_VECTOR = ir.VectorType(_BYTE, LANES)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


@intrinsic
def prefetch(_: Any, codes: Any, offset: Any) -> Any:
    """Start loading ``codes.flat[offset]`` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, codes, *args)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, _INT(0), _INT(3), _INT(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.void(codes, types.intp), generate


@intrinsic
def add_matches(
    _: Any, lanes: Any, at: Any, codes: Any, rows: Any, column: Any, level: Any
) -> Any:
    """Count, in `LANES` uint8 counters at once, the cells that equal `level`.

    For each offset in the tuple `rows`, and each k below `LANES`, this does
    ``lanes.flat[at + k] += codes.flat[offset + column + k] == level``.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def vector_at(kind: Any, array: Any, offset: Any) -> Any:
            address = _address(context, builder, kind, array, offset)
            return builder.bitcast(address, _VECTOR.as_pointer())

        one = builder.insert_element(_VECTOR(None), args[5], _INT(0))
        levels = builder.shuffle_vector(one, one, ir.VectorType(_INT, LANES)(None))
        counters = vector_at(lanes, args[0], args[1])
        total = builder.load(counters, align=1)
        for row in cgutils.unpack_tuple(builder, args[3]):
            cells = vector_at(codes, args[2], builder.add(row, args[4]))
            equal = builder.icmp_unsigned("==", builder.load(cells, align=1), levels)
            total = builder.add(total, builder.zext(equal, _VECTOR))
        builder.store(total, counters, align=1)
        return context.get_dummy_value()

    return types.void(lanes, types.intp, codes, rows, types.intp, types.uint8), generate
