"""A numba value that holds one number for each of several pixels, in vector registers.

Left to itself, the compiler keeps running sums in memory. With `Lanes`, a loop keeps them in
registers and reaches the processor's peak. LLVM maps the type to AVX-512, AVX2 or NEON.
`+`, `-` and `*` work between lanes and with scalars.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, codegen, config, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, models, overload, register_model


def _lane_bytes() -> int:
    """Four running sums must keep the arithmetic units busy, and still fit the registers."""
    features = getattr(config, "CPU_FEATURES")  # noqa: B009  (numba sets it as it is imported)
    # As numba reads its settings: NUMBA_CPU_NAME=generic leaves no features.
    if "+avx512f" in (codegen.get_host_cpu_features() if features is None else features):
        return 256  # 16 of 32 registers
    return 64  # 8 of AVX2's 16, or 16 of NEON's 32


BYTES = _lane_bytes()

Primitive = Callable[..., Any]
_intrinsic: Callable[[Primitive], Primitive] = intrinsic
_overload: Callable[..., Callable[[Primitive], Primitive]] = overload
_INT = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.bits = dtype.bitwidth
        self.count = BYTES * 8 // self.bits
        super().__init__(name=f"Lanes({dtype}x{self.count})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.bits == 32 else ir.DoubleType(), self.count)

    def constant(self, value: float) -> Any:
        return ir.Constant(self.vector, [value] * self.count)

    def call(self, builder: Any, name: str, *arguments: Any) -> Any:
        signature = ir.FunctionType(self.vector, [argument.type for argument in arguments])
        name = f"llvm.{name}.v{self.count}f{self.bits}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, name), arguments
        )

    def series(self, builder: Any, x: Any, coefficients: list[float]) -> Any:
        """The polynomial with these coefficients, lowest power first, by Horner's rule."""
        total = self.constant(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = self.call(builder, "fmuladd", total, x, self.constant(coefficient))
        return total


register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(lanes.vector, ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, lanes.count), None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, Lanes(kind.dtype).vector.as_pointer())


@_intrinsic
def load(_: Any, array: Any, row: Any, col: Any) -> Any:
    """The lanes that start at array[row, col]. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (Lanes(array.dtype)(array, row, col), generate) if array.layout == "C" else None


@_intrinsic
def prefetch(_: Any, array: Any, row: Any, col: Any) -> Any:
    """Ask for the lanes at array[row, col] to be cached soon. They may lie past its end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, BYTES, 64):  # to read, into the second-level cache, as data
            builder.call(function, [builder.gep(first, [_INT(line)]), _INT(0), _INT(2), _INT(1)])

    return types.void(array, row, col), generate


@_intrinsic
def store(_: Any, array: Any, row: Any, col: Any, value: Any) -> Any:
    """Write lanes from array[row, col] onward. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    fits = array.layout == "C" and array.dtype == value.dtype
    return (types.void(array, row, col, value), generate) if fits else None


@_intrinsic
def fill(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, with the element type of the array `like`."""
    lanes = Lanes(like.dtype)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[1], value, lanes)

    return lanes(like, value), generate


@_intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return a(a, b), generate


@_intrinsic
def not_negative(_: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = x.constant(0)
        return builder.select(builder.fcmp_ordered("<", arguments[0], zero), zero, arguments[0])

    return x(x), generate


@_intrinsic
def exp_negative(_: Any, x: Any) -> Any:
    """exp(-x) for x >= 0. It stops far above the subnormal numbers, which are slow."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = x.bits == 32
        floor = -60 if single else -400
        terms = 8 if single else 14
        mantissa = 23 if single else 52  # bits
        bias = 127 if single else 1023  # of the exponent
        power = builder.fmul(arguments[0], x.constant(-math.log2(math.e)))
        power = x.call(builder, "maxnum", power, x.constant(floor))
        whole = x.call(builder, "rint", power)
        taylor = [math.log(2) ** n / math.factorial(n) for n in range(terms)]
        fraction = x.series(builder, builder.fsub(power, whole), taylor)
        # 2 ** whole, written straight into the exponent bits
        integers = ir.VectorType(ir.IntType(x.bits), x.count)
        exponent = builder.fptosi(builder.fadd(whole, x.constant(bias)), integers)
        bits = builder.shl(exponent, ir.Constant(integers, [mantissa] * x.count))
        return builder.fmul(fraction, builder.bitcast(bits, x.vector))

    return x(x), generate


@_intrinsic
def cos_sin(_: Any, turns: Any) -> Any:
    """Cosine and sine of an angle in whole turns, from the series of the half angle."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = builder.fsub(arguments[0], turns.call(builder, "rint", arguments[0]))
        half = builder.fmul(rest, turns.constant(math.pi))
        square = builder.fmul(half, half)
        terms = range(7 if turns.bits == 32 else 12)
        cos = turns.series(builder, square, [(-1) ** n / math.factorial(2 * n) for n in terms])
        sin = turns.series(builder, square, [(-1) ** n / math.factorial(2 * n + 1) for n in terms])
        sin = builder.fmul(sin, half)
        twice = builder.fadd(sin, sin)
        full_cos = builder.fsub(turns.constant(1), builder.fmul(twice, sin))
        full_sin = builder.fmul(twice, cos)
        return context.make_tuple(builder, signature.return_type, [full_cos, full_sin])

    return UniTuple(turns, 2)(turns), generate


def _define_operator(symbol: Primitive, instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            a = _as_lanes(context, builder, arguments[0], left, lanes)
            b = _as_lanes(context, builder, arguments[1], right, lanes)
            return getattr(builder, instruction)(a, b, flags=("contract",))

        return lanes(left, right), generate

    @_overload(symbol, strict=False)
    def implement(left: Any, right: Any) -> Any:
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
