"""Bundles and records: named arrays and named numbers that reach compiled code as one pointer.

Numba passes a tuple of arrays by value, seven words for each, which costs a small model more than its arithmetic.
A bundle passes a table of addresses and shapes instead, and an attribute reads its array from there.
"""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias, TypeVar, dataclass_transform, get_type_hints

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

from femstring.core.arrays import Array
from femstring.core.jit.lowering import WORD, contiguous_array

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.pythonapi import _UnboxContext

_WORDS_PER_MEMBER = 3  # an address, and the first and the last extent
_first_byte = ctypes.c_char.from_buffer  # It is the quickest way to an address, and needs a contiguous array.
_C_TYPES: dict[type, type[ctypes.c_double | ctypes.c_int64 | ctypes.c_bool]] = {
    float: ctypes.c_double,
    int: ctypes.c_int64,
    bool: ctypes.c_bool,
}


class Record(ctypes.Structure):
    """Named numbers that Python and compiled code both read and write. Declare a subclass with `record`."""

    @classmethod
    @cache
    def dtype(cls) -> np.dtype[np.generic]:
        """The type of an array whose rows are such records."""
        return np.dtype(cls)

    @classmethod
    def table(cls, rows: Iterable[Self]) -> Array:
        """Records as such an array."""
        return np.frombuffer(bytearray(b"".join(map(bytes, rows))), cls.dtype())


R = TypeVar("R", bound=Record)


@dataclass_transform(eq_default=False)
def record(cls: type[R]) -> type[R]:
    """Give a `Record` a field for each of its annotations, which are float, int or bool. All start from zero."""
    cls._fields_ = [(name, _C_TYPES[kind]) for name, kind in get_type_hints(cls).items()]
    return cls


Member: TypeAlias = "Array | Bundle | Record | int"


def _kind(member: Member) -> object:
    """What must be the same in every instance, for the compiled code to suit them all."""
    if isinstance(member, np.ndarray):
        return member.dtype, member.ndim
    return type(member)


def _numba_type(member: Member) -> types.Type:
    return from_dtype(member.dtype()) if isinstance(member, Record) else typeof(member)


def _words(member: Member) -> tuple[int, int, int]:
    if isinstance(member, np.ndarray):
        address = ctypes.addressof(_first_byte(member)) if member.size else 0  # type: ignore[arg-type]
        return address, len(member), member.shape[-1]
    if isinstance(member, int):
        return member, 0, 0
    if isinstance(member, Record):
        return ctypes.addressof(member), 0, 0
    return vars(member)["_address"], 0, 0


class BundleType(types.Type):  # type: ignore[misc]
    def __init__(self, title: str, members: tuple[tuple[str, types.Type], ...]) -> None:
        self.members = members
        super().__init__(title)

    def __hash__(self) -> int:
        """Numba hashes a type very often, and would go through all the members each time."""
        return hash(self.name)

    @property
    def key(self) -> object:
        return self.name, self.members


@dataclass_transform(frozen_default=True, eq_default=False)
class Bundle:
    """A subclass is a frozen dataclass of contiguous arrays, records, whole numbers and other bundles.

    Its first instance sets their types.
    """

    _numba_type_: ClassVar[BundleType]
    _kinds: ClassVar[list[object]]
    _places: ClassVar[dict[str, int]]

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)  # Only the type checker holds it frozen, which would double its cost.

    def __post_init__(self) -> None:
        cls = type(self)
        members = vars(self)
        kinds = list(map(_kind, members.values()))
        if "_kinds" not in vars(cls):
            named = tuple((name, _numba_type(member)) for name, member in members.items())
            cls._numba_type_ = BundleType(cls.__name__, named)
            cls._places = {name: place for place, name in enumerate(members)}
            cls._kinds = kinds
        if kinds != cls._kinds:
            raise TypeError(f"Every {cls.__name__} must hold members of the same types.")
        table = array("q", chain.from_iterable(map(_words, members.values())))
        members.update(_table=table, _address=table.buffer_info()[0])

    def replace(self, **changes: Member) -> Self:
        """A copy with some members changed."""
        table = vars(self)["_table"][:]
        for name, member in changes.items():
            place = self._places[name]
            if _kind(member) != self._kinds[place]:
                raise TypeError(f"Every {type(self).__name__} must hold members of the same types.")
            first = _WORDS_PER_MEMBER * place
            table[first : first + _WORDS_PER_MEMBER] = array("q", _words(member))
        new = object.__new__(type(self))
        vars(new).update(vars(self), **changes, _table=table, _address=table.buffer_info()[0])
        return new

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(getattr(self, name) for name, _ in self._numba_type_.members)


# What follows tells Numba how to hold a bundle, how to type and fetch its members, and how to take one from Python.


@register_model(BundleType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: object, kind: BundleType) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = BundleType

    def generic_resolve(self, kind: BundleType, name: str) -> types.Type | None:
        return dict(kind.members).get(name)


@lower_getattr_generic(BundleType)  # type: ignore[untyped-decorator]
def _member(context: BaseContext, builder: ir.IRBuilder, kind: BundleType, table: ir.Value, name: str) -> ir.Value:
    place = [title for title, _ in kind.members].index(name)
    member = kind.members[place][1]

    def word(offset: int) -> ir.Value:
        value = builder.load(builder.gep(table, [WORD(_WORDS_PER_MEMBER * place + offset)]))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # So that it is lifted out of loops.
        return value

    if isinstance(member, types.Integer):
        return word(0)
    if not isinstance(member, types.Array):
        return builder.inttoptr(word(0), context.get_value_type(member))
    data = builder.inttoptr(word(0), context.get_data_type(member.dtype).as_pointer())
    return contiguous_array(context, builder, member, data, [word(1 + axis) for axis in range(member.ndim)])


@unbox(BundleType)  # type: ignore[untyped-decorator]
def _unbox(kind: BundleType, bundle: ir.Value, boxing: _UnboxContext) -> NativeValue:
    address = boxing.pyapi.object_getattr_string(bundle, "_address")
    table = boxing.builder.inttoptr(boxing.pyapi.long_as_longlong(address), WORD.as_pointer())
    boxing.pyapi.decref(address)
    return NativeValue(table)
