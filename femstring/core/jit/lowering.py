"""Short LLVM code for what numerical functions mostly consist of: loops, arithmetic and the entries of arrays.

Numba copies an array's seven words to the stack and back for each entry that is read. To write that out, parse it and
optimise it away takes longer than all the rest. What is written here means the same, but for
`COUNTING_FROM_START`. Anything else is left to Numba.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import suppress
from functools import partial, reduce

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.ir import Del, Expr, Inst, StaticSetItem, Var
from numba.core.lowering import Lower
from numba.core.typing import Signature
from numba.np.arrayobj import load_item, store_item
from numba.np.numpy_support import as_dtype

WORD = ir.IntType(64)
ALIGNMENT = 32  # bytes, of a new array's data, as in Numba
NUMBERS = (types.Integer, types.Float, types.Boolean)
ENTRIES = (*NUMBERS, types.Record)

COUNTING_FROM_START = ("femstring.core.engine.", "femstring.core.linalg.")
"""In these packages, a function that can't allocate computes no negative index. To test for one would slow it."""


def contiguous_array(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Array,
    data: ir.Value,
    shape: Sequence[ir.Value],
    owner: ir.Value | None = None,
) -> ir.Value:
    """Numba's record of an array in C order. Without an ``owner``, nothing counts the references to it."""
    place = context.data_model_manager[kind].get_field_position
    stride = WORD(as_dtype(kind.dtype).itemsize)
    array = builder.insert_value(context.get_value_type(kind)(None), data, place("data"))
    array = builder.insert_value(array, stride, place("itemsize"))
    array = builder.insert_value(array, reduce(builder.mul, shape), place("nitems"))
    for axis in reversed(range(kind.ndim)):
        array = builder.insert_value(array, shape[axis], [place("shape"), axis])
        array = builder.insert_value(array, stride, [place("strides"), axis])
        if axis:
            stride = builder.mul(stride, shape[axis])
    return array if owner is None else builder.insert_value(array, owner, place("meminfo"))


def member_of(
    context: BaseContext, builder: ir.IRBuilder, kind: types.Type, value: ir.Value, *path: str | int
) -> ir.Value:
    """A field of one of Numba's records, by its name and any further indices."""
    return builder.extract_value(value, [context.data_model_manager[kind].get_field_position(path[0]), *path[1:]])


def direct_signature(function: types.Type, arguments: Sequence[types.Type], *, allocates: bool) -> Signature | None:
    """That of a call which is written out here, where Numba would compile several functions for it. Otherwise None."""
    key = getattr(function, "typing_key", None)
    plain = [types.unliteral(argument) for argument in arguments]
    if (key is min or key is max) and len(plain) > 1 and set(plain) in ({types.float64}, {types.int64}):
        return plain[0](*plain)
    if (key is np.zeros or key is np.empty) and allocates and plain:
        shape, *options = plain
        extents = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
        if set(extents) == {types.int64} and all(isinstance(option, types.NumberClass) for option in options):
            return types.Array(options[0].dtype if options else types.float64, len(extents), "C")(*plain)
    return None


class ShortLowering(Lower):  # type: ignore[misc]
    """Writes one function's LLVM code."""

    def init(self) -> None:
        super().init()
        self._ranges: dict[ir.Value, tuple[ir.Value, ir.Value]] = {}  # the start and stop of those that step by one
        counts_from_start = self.func_ir.func_id.modname.startswith(COUNTING_FROM_START) and not self.context.enable_nrt
        self._least_index = 0 if counts_from_start else -1

    def lower_inst(self, inst: Inst) -> None:
        if isinstance(inst, Del) and not self.context.enable_nrt:
            return
        if isinstance(inst, StaticSetItem) and self._is_entry(inst.target, inst.index_var):
            self.lower_setitem(inst.target, inst.index_var, inst.value, self.fndesc.calltypes[inst])
        else:
            super().lower_inst(inst)

    def alloca_lltype(self, name: str, lltype: ir.Type, datamodel: object = None) -> ir.Value:
        """A variable's place. Only a debugger needs its size, which is slow to find."""
        if self.flags.debuginfo:
            return super().alloca_lltype(name, lltype, datamodel)
        return cgutils.alloca_once(self.builder, lltype)

    def lower_expr(self, resty: types.Type, expr: Expr) -> ir.Value:
        if expr.op == "static_getitem" and self._is_entry(expr.value, expr.index_var):
            return self.lower_getitem(resty, expr, expr.value, expr.index_var, None)
        if expr.op == "getiter" and self.loadvar(expr.value.name) in self._ranges:
            return self._start_loop(*self._ranges[self.loadvar(expr.value.name)])
        if expr.op == "iternext" and self.typeof(expr.value.name) == types.range_iter64_type:
            return self._next_in_loop(resty, self.loadvar(expr.value.name))
        if expr.op in ("pair_first", "pair_second") and isinstance(resty, NUMBERS):
            return self.builder.extract_value(self.loadvar(expr.value.name), int(expr.op == "pair_second"))
        return super().lower_expr(resty, expr)

    # Arrays

    def _is_entry(self, array: Var, index: Var | None) -> bool:
        """Whether this is one number or record in a contiguous array, whose bounds need no check."""
        kind = self.typeof(array.name)
        if index is None or self.context.enable_boundscheck or type(kind) is not types.Array or kind.layout != "C":
            return False
        given = self.typeof(index.name)
        indices = list(given) if isinstance(given, types.BaseTuple) else [given]
        are_whole = all(isinstance(one, types.Integer) for one in indices)
        return are_whole and len(indices) == kind.ndim > 0 and isinstance(kind.dtype, ENTRIES)

    def _address(self, array: Var, index: Var) -> ir.Value:
        builder = self.builder
        kind = self.typeof(array.name)
        whole = self.loadvar(array.name)
        given = self.typeof(index.name)
        value = self.loadvar(index.name)
        indices = [(given, value)]
        if isinstance(given, types.BaseTuple):
            indices = [(one, builder.extract_value(value, axis)) for axis, one in enumerate(given)]

        offset = None
        for axis, (one, number) in enumerate(indices):
            extent = member_of(self.context, builder, kind, whole, "shape", axis)
            place = self.context.cast(builder, number, one, types.intp if one.signed else types.uintp)
            if one.signed and getattr(one, "literal_value", self._least_index) < 0:  # It may count from the end.
                place = builder.select(builder.icmp_signed("<", place, WORD(0)), builder.add(place, extent), place)
            offset = place if offset is None else builder.add(builder.mul(offset, extent), place)
        return builder.gep(member_of(self.context, builder, kind, whole, "data"), [offset])

    def lower_getitem(self, resty: types.Type, expr: Expr, value: Var, index: Var, signature: Signature) -> ir.Value:
        if not self._is_entry(value, index):
            return super().lower_getitem(resty, expr, value, index, signature)
        kind = self.typeof(value.name)
        entry = load_item(self.context, self.builder, kind, self._address(value, index))
        return self.context.cast(self.builder, entry, kind.dtype, resty)

    def lower_setitem(self, target: Var, index: Var, value: Var, signature: Signature) -> None:
        if not (self._is_entry(target, index) and isinstance(self.typeof(value.name), ENTRIES)):
            super().lower_setitem(target, index, value, signature)
            return
        kind = self.typeof(target.name)
        store_item(self.context, self.builder, kind, self._cast_var(value, kind.dtype), self._address(target, index))

    def _new_array(self, kind: types.Array, shape: list[ir.Value], *, is_zeroed: bool) -> ir.Value:
        builder = self.builder
        size = reduce(builder.mul, shape, WORD(as_dtype(kind.dtype).itemsize))
        owner = self.context.nrt.meminfo_alloc_aligned(builder, size, ALIGNMENT)
        data = self.context.nrt.meminfo_data(builder, owner)
        if is_zeroed:
            cgutils.memset(builder, data, size, 0)
        first = builder.bitcast(data, self.context.get_data_type(kind.dtype).as_pointer())
        return contiguous_array(self.context, builder, kind, first, shape, owner)

    # Arithmetic and calls

    def lower_binop(self, resty: types.Type, expr: Expr, op: object) -> ir.Value:
        """Numba first seeks three special cases for constant operands. Between numbers, only a power has any."""
        signature = self.fndesc.calltypes[expr]
        if op is not operator.pow and all(isinstance(kind, NUMBERS) for kind in signature.args):
            with suppress(NotImplementedError):
                write = self.context.get_function(op, signature)
                result = write(self.builder, list(map(self._cast_var, (expr.lhs, expr.rhs), signature.args)))
                return self.context.cast(self.builder, result, signature.return_type, resty)
        return super().lower_binop(resty, expr, op)

    def _lower_call_normal(self, function: types.Type, expr: Expr, signature: Signature) -> ir.Value:
        key = getattr(function, "typing_key", None)
        if expr.kws or expr.vararg:
            return super()._lower_call_normal(function, expr, signature)
        if key is len and type(signature.args[0]) is types.Array and signature.args[0].ndim:
            array = self._cast_var(expr.args[0], signature.args[0])
            return member_of(self.context, self.builder, signature.args[0], array, "shape", 0)
        if key is range and signature.return_type == types.range_state64_type and len(expr.args) < 3:
            *given, stop = map(self._cast_var, expr.args, signature.args)
            start = given[0] if given else WORD(0)
            state = cgutils.make_anonymous_struct(self.builder, [start, stop, WORD(1)])
            self._ranges[state] = start, stop
            return state
        if direct_signature(function, signature.args, allocates=self.context.enable_nrt) != signature:
            return super()._lower_call_normal(function, expr, signature)

        values = list(map(self._cast_var, expr.args, signature.args))
        if key is min or key is max:
            return self._extreme("<" if key is min else ">", values)
        shape = cgutils.unpack_tuple(self.builder, values[0]) if values[0].type != WORD else values[:1]
        return self._new_array(signature.return_type, shape, is_zeroed=key is np.zeros)

    def _extreme(self, comparison: str, values: list[ir.Value]) -> ir.Value:
        """As in Python, a NaN is kept only if it comes first."""
        compare = self.builder.icmp_signed if values[0].type == WORD else self.builder.fcmp_ordered
        return reduce(lambda best, other: self.builder.select(compare(comparison, other, best), other, best), values)

    # Loops over a range

    def _start_loop(self, start: ir.Value, stop: ir.Value) -> ir.Value:
        """Numba's iterator: where the next value is, the stop, the step, and where the count of those to come is."""
        upcoming = cgutils.alloca_once_value(self.builder, start)
        count = cgutils.alloca_once_value(self.builder, self.builder.sub(stop, start))
        return cgutils.make_anonymous_struct(self.builder, [upcoming, stop, WORD(1), count])

    def _next_in_loop(self, pair: types.Pair, iterator: ir.Value) -> ir.Value:
        builder = self.builder
        field = partial(member_of, self.context, builder, types.range_iter64_type, iterator)
        upcoming = field("iter")
        count = field("count")
        value = builder.load(upcoming)
        left = builder.load(count)
        builder.store(builder.add(value, field("step")), upcoming)
        builder.store(builder.sub(left, WORD(1), flags=["nsw"]), count)
        return self.context.make_tuple(builder, pair, [value, builder.icmp_signed(">", left, WORD(0))])
