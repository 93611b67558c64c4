"""Declared arguments: each says its unit and range once, for checking, model files and the schema."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass
from typing import Any, ClassVar, Self, TypeAlias, dataclass_transform

import numpy as np

from femstring.core.arrays import Floats, Pair
from femstring.core.description import identity
from femstring.core.description.quantities import is_quantity as is_quantity
from femstring.core.description.quantities import magnitude_in
from femstring.core.errors import ModelError, explain_keywords, nearest

Declared: TypeAlias = Any
"""A dataclass field. To a type checker it must pass for whatever type the argument is annotated with."""

LARGEST = 1e100  # Beyond this, a square overflows on the way to an answer.


class Unfit(Exception):
    """A value does not suit its argument. The text follows the argument's name in the message."""


@dataclass(frozen=True)
class Spec:
    """What an argument takes.

    ``kind`` is one of number, integer, pair, numbers, flag, choice, choices, text, function, point, points, part,
    parts, value (a nested description, of class ``of``), those of `description.space`, and other.
    ``unit`` is the SI unit, in pint's spelling;
    None means that it depends on the use. "Hz", "cycle/m" and "turn" count whole cycles.
    ``variable`` is the unit of a function's argument.
    """

    kind: str
    convert: Callable[[Any], Any]
    unit: str | None = None
    minimum: float | None = None
    above: float | None = None
    maximum: float | None = None
    options: tuple[str, ...] = ()
    variable: str | None = None
    of: type | None = None
    role: str = "link"


def declare(spec: Spec, default: object = MISSING) -> Declared:
    """A dataclass field that carries ``spec``."""
    return dataclasses.field(default=default, metadata={"spec": spec})


def in_si(value: Any, unit: str | None) -> Any:
    """The magnitude of a pint quantity in ``unit`` (any SI unit if None). Other values pass through."""
    if not is_quantity(value):
        return value
    try:
        return magnitude_in(value, unit)
    except TypeError:
        raise Unfit(f"is {value}, which has the wrong dimension. Give it in a unit like {unit or '1'}") from None


def to_number(
    value: Any,
    unit: str | None = None,
    minimum: float | None = None,
    above: float | None = None,
    maximum: float | None = None,
) -> float:
    if not isinstance(value, float) and type(value) is not int:
        value = in_si(value, unit)
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, bool | np.bool_) or not isinstance(value, numbers.Real):
            raise Unfit(f"must be a number, but is {value!r:.60}")
    if not abs(value) < LARGEST:
        raise Unfit(f"must be a finite number, but is {value!s:.20}")
    if minimum is not None and value < minimum:
        raise Unfit(f"must be at least {minimum:g}, but is {value:g}")
    if above is not None and value <= above:
        raise Unfit(f"must be {'positive' if above == 0 else f'above {above:g}'}, but is {value:g}")
    if maximum is not None and value > maximum:
        raise Unfit(f"must be at most {maximum:g}, but is {value:g}")
    return float(value)


def to_integer(value: object, minimum: int = 1, maximum: float = math.inf) -> int:
    whole = to_number(value, "", minimum=minimum, maximum=maximum)
    if whole != int(whole):
        raise Unfit(f"must be a whole number, but is {whole:g}")
    return int(whole)


def to_list(value: object, what: str) -> list[Any]:
    if type(value) is tuple:
        return list(value)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise Unfit(f"must be {what}, but is {value!r:.60}")
    try:
        return list(value)
    except TypeError:
        raise Unfit(f"must be {what}, but is {value!r:.60}") from None


def to_pair(value: object, unit: str | None = None) -> Pair:
    items = to_list(in_si(value, unit), "a pair (x, y)")
    if len(items) != 2:
        raise Unfit(f"must be a pair (x, y), but has {len(items)} entries")
    return to_number(items[0], unit), to_number(items[1], unit)


def to_numbers(value: object, unit: str | None = None, **bounds: float | None) -> Floats:
    value = in_si(value, unit)
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "fiu" and value.size:
        for extreme in (value.min(), value.max()):
            to_number(extreme, None, **bounds)
        array = value.astype(float)
    else:
        array = np.array([to_number(item, unit, **bounds) for item in to_list(value, "a list of numbers")])
    if not array.size:
        raise Unfit("is empty. Give at least one number")
    array.flags.writeable = False
    return array


def to_flag(value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Unfit(f"must be True or False, but is {value!r:.60}")
    return bool(value)


def to_choice(value: object, options: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise Unfit(f"can't be {value!r:.60}. {nearest(str(value), options).removesuffix('.')}")
    return value


def checked(owner: object, name: str, convert: Callable[..., Any], value: object, *args: Any, **bounds: Any) -> Any:
    """``convert(value, ...)``, with a fault turned into a `ModelError` that names ``owner`` and the argument."""
    try:
        return convert(value, *args, **bounds)
    except Unfit as fault:
        text = f"{owner}: {name} {fault}"
        raise ModelError(text if text.endswith("?") else text + ".", argument=name) from None


def number(
    unit: str | None,
    *,
    minimum: float | None = None,
    above: float | None = None,
    maximum: float | None = None,
    default: object = MISSING,
) -> Declared:
    """A finite number in ``unit``."""
    spec = Spec("number", lambda value: to_number(value, unit, minimum, above, maximum), unit, minimum, above, maximum)
    return declare(spec, default)


def integer(*, minimum: int = 1, maximum: float = math.inf, default: object = MISSING) -> Declared:
    """A whole number."""
    return declare(Spec("integer", lambda value: to_integer(value, minimum, maximum), "", minimum), default)


def pair(unit: str | None, *, default: object = MISSING) -> Declared:
    """Two numbers."""
    return declare(Spec("pair", lambda value: to_pair(value, unit), unit), default)


def number_list(
    unit: str | None, *, minimum: float | None = None, above: float | None = None, default: object = MISSING
) -> Declared:
    """One or more numbers, kept as a read-only array."""
    spec = Spec("numbers", lambda value: to_numbers(value, unit, minimum=minimum, above=above), unit, minimum, above)
    return declare(spec, default)


def flag(*, default: object = MISSING) -> Declared:
    """True or False."""
    return declare(Spec("flag", to_flag), default)


def choice(*options: str, default: object = MISSING) -> Declared:
    """One of some words."""
    return declare(Spec("choice", lambda value: to_choice(value, options), options=options), default)


def choices(*options: str, default: object = MISSING) -> Declared:
    """Any of some words, kept in the order of ``options``."""

    def convert(value: object) -> tuple[str, ...]:
        words = [value] if isinstance(value, str) else to_list(value, "a list of words")
        chosen = {to_choice(word, options) for word in words}
        return tuple(option for option in options if option in chosen)

    return declare(Spec("choices", convert, options=options), default)


def text(*, default: object = MISSING) -> Declared:
    """Some text."""

    def convert(value: object) -> str:
        if not isinstance(value, str) or not value.strip():
            raise Unfit(f"must be some text, but is {value!r:.60}")
        return value

    return declare(Spec("text", convert), default)


def value_of(kind: type, *, default: object = MISSING) -> Declared:
    """A nested description, such as a `Travel`."""

    def convert(value: object) -> Any:
        if not isinstance(value, kind):
            raise Unfit(f"must be a {kind.__name__}, but is {value!r:.60}")
        return value

    return declare(Spec("value", convert, of=kind), default)


@dataclass_transform(
    frozen_default=True,
    eq_default=False,
    field_specifiers=(number, integer, pair, number_list, flag, choice, choices, text, value_of),
)
class Description:
    """An immutable value whose fields are declared arguments. A subclass becomes a frozen dataclass by itself.

    Arguments are checked and converted to SI when it is made. None is allowed where it is the default.
    """

    specs: ClassVar[dict[str, Spec]] = {}
    defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        cls.specs = {field.name: field.metadata.get("spec", Spec("other", lambda value: value)) for field in fields}
        cls.defaults = {field.name: field.default for field in fields if field.default is not MISSING}

    def __new__(cls, /, *_: object, **named: object) -> Self:
        if not named.keys() <= cls.specs.keys():
            explain_keywords(cls.__name__, cls.__init__, named)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        values = vars(self)
        for name, spec in self.specs.items():
            if values[name] is not self.defaults.get(name, MISSING):
                values[name] = checked(self._title(), name, spec.convert, values[name])
        values["_arguments"] = dict(values)
        self.validate()

    def validate(self) -> None:
        """Check the arguments against each other, raising `self.fault`."""

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that it was made with, checked and in SI."""
        return dict(vars(self)["_arguments"])

    def replace(self, **changes: Any) -> Self:
        """A copy with some arguments changed."""
        return type(self)(**(self.arguments | changes))

    def fault(self, cause: str, argument: str | None = None) -> ModelError:
        """An error that names this description. ``cause`` gives the cause and a remedy."""
        return ModelError(f"{self}: {cause}", argument=argument)

    def __reduce__(self) -> tuple[object, ...]:
        """It keeps its identity: see that module."""
        return identity.owner_of, (identity.identity_of(self), type(self)), self.__getstate__()

    def __getstate__(self) -> dict[str, object]:
        return identity.attributes_of(self)

    def __setstate__(self, attributes: dict[str, object]) -> None:
        identity.fill(self, attributes)

    def __copy__(self) -> Self:
        """A copy is another part."""
        other = object.__new__(type(self))
        vars(other).update(identity.attributes_of(self))
        return other

    def _title(self) -> str:
        return type(self).__name__

    def __str__(self) -> str:
        return self._title()

    def __repr__(self) -> str:
        given = {name: value for name, value in self.arguments.items() if value is not self.defaults.get(name, MISSING)}
        return f"{type(self).__name__}({', '.join(f'{name}={brief(value)}' for name, value in given.items())})"


def brief(value: object) -> str:
    """A value in few words."""
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, tuple | list | np.ndarray):
        return f"({', '.join([*map(brief, value[:4]), *['...'] * (len(value) > 4)])})"
    return repr(value) if isinstance(value, str) else str(value)
