"""Operations that numba has no words for, in portable LLVM.

LLVM lowers them to whatever the processor has: AVX-512, AVX2, SSE or NEON.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils

LANES = 64
SQUARE = 16
LINE = 8
"""The floats in a cache line."""
ROWS = 8

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_VECTOR = ir.VectorType(_BYTE, LANES)


def _compiled_as(lowering: Callable[..., Any]) -> Callable[..., Callable[..., Any]]:
    """Replace a function by `lowering`, unless ``NUMBA_DISABLE_JIT`` is set."""
    disabled = config.DISABLE_JIT  # type: ignore[attr-defined, unused-ignore]
    return lambda plain: plain if disabled else extending.intrinsic(lowering)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def _vector(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    address = _address(context, builder, kind, array, offset)
    return builder.bitcast(address, _VECTOR.as_pointer())


def _repeated(builder: Any, byte: Any) -> Any:
    one = builder.insert_element(_VECTOR(None), byte, _INT(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_INT, LANES)(None))


def _load_ahead(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(call, [address, _INT(0), _INT(3), _INT(1)])  # read, keep, data


def _prefetch(_: Any, cells: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _load_ahead(builder, _address(context, builder, cells, *args))
        return context.get_dummy_value()

    return types.void(cells, types.intp), generate


@_compiled_as(_prefetch)
def prefetch(cells: np.ndarray, offset: int) -> None:
    """Start loading ``cells.flat[offset]`` into the cache."""


def _prefetch_rows(_: Any, cells: Any, rows: Any, byte: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for row in cgutils.unpack_tuple(builder, args[1]):
            offset = builder.add(row, args[2])
            _load_ahead(builder, _address(context, builder, cells, args[0], offset))
        return context.get_dummy_value()

    return types.void(cells, rows, types.intp), generate


@_compiled_as(_prefetch_rows)
def prefetch_rows(cells: np.ndarray, rows: tuple[int, ...], byte: int) -> None:
    """Start loading ``cells.flat[offset + byte]``, for each offset in `rows`."""


def _row_offsets(_: Any, cells: Any, rows: Any, start: Any, stop: Any) -> Any:
    offsets = types.UniTuple(types.intp, ROWS)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = context.make_array(cells)(context, builder, args[0]).shape
        height, width = cgutils.unpack_tuple(builder, shape)
        last, found = builder.sub(height, height.type(1)), []
        for k in range(ROWS):
            i = builder.add(args[2], last.type(k))
            inside = builder.icmp_signed("<", i, args[3])
            at = builder.select(inside, i, last.type(0))
            row = builder.load(_address(context, builder, rows, args[1], at))
            row = builder.select(inside, builder.sext(row, last.type), last)
            found.append(builder.mul(row, width))
        return context.make_tuple(builder, offsets, found)

    return offsets(cells, rows, types.intp, types.intp), generate


@_compiled_as(_row_offsets)
def row_offsets(
    cells: np.ndarray, rows: np.ndarray, start: int, stop: int
) -> tuple[int, ...]:
    """Return where in ``cells.flat`` the `ROWS` rows from ``rows[start]`` on begin.

    From `stop` on, the last row of `cells` stands in.
    """
    places = range(start, start + ROWS)
    chosen = (int(rows[i]) if i < stop else len(cells) - 1 for i in places)
    return tuple(row * cells.shape[1] for row in chosen)


def _add_multiples(_: Any, cells: Any, at: Any, codes: Any, start: Any, by: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = _vector(context, builder, cells, args[0], args[1])
        source = _vector(context, builder, codes, args[2], args[3])
        added = builder.mul(builder.load(source, align=1), _repeated(builder, args[4]))
        builder.store(
            builder.add(builder.load(target, align=1), added), target, align=1
        )
        return context.get_dummy_value()

    return types.void(cells, types.intp, codes, types.intp, types.uint8), generate


@_compiled_as(_add_multiples)
def add_multiples(
    cells: np.ndarray, at: int, codes: np.ndarray, start: int, by: int
) -> None:
    """For k below `LANES`, do ``cells.flat[at + k] += codes.flat[start + k] * by``."""
    # The last vector runs on past `codes`, into memory that the caller vouches for.
    added = codes.flat[start : start + LANES] * np.uint8(by)
    cells.flat[at : at + len(added)] += added


def _add_floats(_: Any, sums: Any, at: Any, values: Any, start: Any, n: Any) -> Any:
    if not isinstance(n, types.IntegerLiteral):
        return None
    pointer = ir.VectorType(ir.DoubleType(), n.literal_value).as_pointer()

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = builder.bitcast(_address(context, builder, sums, *args[:2]), pointer)
        source = builder.bitcast(
            _address(context, builder, values, *args[2:4]), pointer
        )
        loaded = builder.load(target, align=8), builder.load(source, align=8)
        builder.store(builder.fadd(*loaded), target, align=8)
        return context.get_dummy_value()

    return types.void(sums, types.intp, values, types.intp, n), generate


@_compiled_as(_add_floats)
def add_floats(
    sums: np.ndarray, at: int, values: np.ndarray, start: int, n: int
) -> None:
    """For k below a constant `n`: ``sums.flat[at + k] += values.flat[start + k]``."""
    sums.flat[at : at + n] += values.flat[start : start + n]


def _add_matches(
    _: Any, lanes: Any, at: Any, cells: Any, rows: Any, byte: Any, mask: Any, value: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        masks, values = _repeated(builder, args[5]), _repeated(builder, args[6])
        counters = _vector(context, builder, lanes, args[0], args[1])
        total = builder.load(counters, align=1)
        for row in cgutils.unpack_tuple(builder, args[3]):
            vector = _vector(
                context, builder, cells, args[2], builder.add(row, args[4])
            )
            fields = builder.and_(builder.load(vector, align=1), masks)
            equal = builder.icmp_unsigned("==", fields, values)
            total = builder.add(total, builder.zext(equal, _VECTOR))
        builder.store(total, counters, align=1)
        return context.get_dummy_value()

    index, uint8 = types.intp, types.uint8
    return types.void(lanes, index, cells, rows, index, uint8, uint8), generate


@_compiled_as(_add_matches)
def add_matches(
    lanes: np.ndarray,
    at: int,
    cells: np.ndarray,
    rows: tuple[int, ...],
    byte: int,
    mask: int,
    value: int,
) -> None:
    """Count, in `LANES` uint8 counters at once, the masked cells that equal `value`.

    For each offset in the tuple `rows`, and each k below `LANES`, this does
    ``lanes.flat[at + k] += cells.flat[offset + byte + k] & mask == value``.
    """
    vectors = cells.flat[np.add.outer(rows, byte + np.arange(LANES))]
    lanes.flat[at : at + LANES] += (vectors & mask == value).sum(0, np.uint8)


def _transpose_square(_: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    line, half = ir.VectorType(_BYTE, SQUARE), SQUARE // 2
    low, high = (
        ir.VectorType(_INT, SQUARE)(
            [i + k // 2 + k % 2 * SQUARE for k in range(SQUARE)]
        )
        for i in (0, half)
    )

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def lines(kind: Any, array: Any, offset: Any) -> list[Any]:
            shape = context.make_array(kind)(context, builder, array).shape
            width = builder.extract_value(shape, 1)
            steps = (builder.mul(width, width.type(k)) for k in range(SQUARE))
            offsets = (builder.add(offset, step) for step in steps)
            cells = (_address(context, builder, kind, array, o) for o in offsets)
            return [builder.bitcast(cell, line.as_pointer()) for cell in cells]

        rows = [builder.load(row, align=1) for row in lines(source, *args[2:])]
        # Four perfect shuffles swap the four bits of the row with those of the column.
        for _ in range(4):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*p, m) for p in pairs for m in (low, high)]
        for row, place in zip(rows, lines(target, *args[:2]), strict=True):
            builder.store(row, place, align=1)
        return context.get_dummy_value()

    return types.void(target, types.intp, source, types.intp), generate


@_compiled_as(_transpose_square)
def transpose_square(
    target: np.ndarray, at: int, source: np.ndarray, start: int
) -> None:
    """Transpose `SQUARE` by `SQUARE` bytes from one C-ordered matrix into another.

    The square's first cells are ``source.flat[start]`` and ``target.flat[at]``.
    """
    (i, j), (k, m) = divmod(at, target.shape[1]), divmod(start, source.shape[1])
    target[i : i + SQUARE, j : j + SQUARE] = source[k : k + SQUARE, m : m + SQUARE].T


def _load(_: Any, address: Any, index: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.inttoptr(
            args[0], context.get_data_type(like.dtype).as_pointer()
        )
        return builder.load(builder.gep(start, [args[1]]), align=1)

    return like.dtype(types.intp, types.intp, like), generate


@_compiled_as(_load)
def load(address: int, index: int, like: np.ndarray) -> Any:
    """Return an item of the contiguous array at `address`, of the dtype of `like`."""
    cell = ctypes.string_at(int(address) + index * like.itemsize, like.itemsize)
    return np.frombuffer(cell, like.dtype)[0]


def _count_bits(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), generate


@_compiled_as(_count_bits)
def count_bits(word: np.uint64) -> int:
    """Return how many bits of a uint64 are set."""
    return int(word).bit_count()
