"""Digests of a sweep's inputs that are the same in every process, so that a store can tell whose it is."""

from __future__ import annotations

import functools
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from femstring.core.description.arguments import Description, is_quantity
from femstring.core.description.system import System

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_OWN = ("femstring", "femstring_elements", "femstring_constraints")


def is_users(module: str | None) -> bool:
    """Whether the module of this name is the user's own code, and not an installed library."""
    if module is None or module == "__main__" or module not in sys.modules:
        return True
    path = getattr(sys.modules[module], "__file__", None)
    return path is not None and module.partition(".")[0] not in _OWN and not path.startswith(_LIBRARIES)


def digest(value: Any) -> str:
    """A hash of what ``value`` holds. The user's functions count by their code and the values that it names."""
    total = hashlib.sha256()
    seen: dict[int, tuple[int, Any]] = {}  # It holds each object, so that no id is used twice.
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if item is None or isinstance(item, bool | int | float | complex | str | bytes | PurePath):
            total.update(repr(item.item() if isinstance(item, np.generic) else item).encode())
        elif id(item) in seen:
            total.update(f"<{seen[id(item)][0]}>".encode())
        else:
            if not isinstance(item, tuple | frozenset):
                seen[id(item)] = len(seen), item
            contents = _contents(item)
            total.update(f"{type(item).__name__}({len(contents)})".encode())
            waiting.extend(contents)
        total.update(b",")
    return total.hexdigest()


def ingredients(function: Any) -> dict[str, str]:
    """A digest of a function's code, and one of each outside value that it uses, by the name a user knows."""
    if not isinstance(function, FunctionType) or not is_users(function.__module__):
        return {"the function": digest(function)}
    code = digest([function.__code__, function.__defaults__, function.__kwdefaults__])
    return {"the function": code} | {f"the function's {name!r}": digest(value) for name, value in _outside(function)}


def _contents(item: Any) -> list[Any]:
    if isinstance(item, np.ndarray | np.generic):
        return [str(item.dtype), item.shape, item.tolist() if item.dtype.hasobject else item.tobytes()]
    if isinstance(item, list | tuple):
        return list(item)
    if isinstance(item, set | frozenset):
        return sorted(map(digest, item))
    if isinstance(item, ModuleType):
        return [item.__name__]
    if isinstance(item, CodeType):
        return [item.co_code, item.co_consts, item.co_names, item.co_varnames]
    if isinstance(item, FunctionType):
        if not is_users(item.__module__):
            return [item.__module__, item.__qualname__, *_closure(item)]
        return [item.__code__, item.__defaults__, item.__kwdefaults__, *_outside(item)]
    if isinstance(item, type):
        if not is_users(item.__module__):
            return [item.__module__, item.__qualname__]
        hidden = ("__dict__", "__weakref__", "__module__", "__doc__", "__slotnames__", "__firstlineno__", "_abc_impl")
        return [item.__bases__, *((name, value) for name, value in vars(item).items() if name not in hidden)]
    return _state(item)


def _state(item: Any) -> list[Any]:
    if isinstance(item, Description):
        return [type(item), *item.arguments.items()]
    if isinstance(item, System):
        return [item.gravity, item.parts]
    if isinstance(item, dict):
        return list(item.items())
    if isinstance(item, MethodType):
        return [item.__func__, item.__self__]
    if isinstance(item, functools.partial):
        return [item.func, item.args, item.keywords]
    if isinstance(item, property):
        return [item.fget]
    if is_quantity(item):
        return [item.magnitude, str(item.units)]
    if type(item).__module__.startswith("pint"):  # A registry fills its caches as it is used.
        return [str(item)] if hasattr(item, "dimensionality") else []
    if wrapped := getattr(item, "__wrapped__", None):  # Cached, compiled and static functions.
        return [wrapped]
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:  # A lock or an open file is no input.
        return list(item.items()) if isinstance(item, Mapping) else []
    if isinstance(recipe, str):
        return [recipe]
    return [list(step) if isinstance(step, Iterator) else step for step in recipe]


def _closure(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            continue


def _outside(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The closure and the globals that a function names, and what it names in the user's other modules."""
    codes, names = [function.__code__], set[str]()
    for code in codes:
        names.update(code.co_names)
        codes.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
    loaded = sorted({name for code in codes for name in _globals_read(code)} & set(function.__globals__))
    for name, value in [*_closure(function), *((name, function.__globals__[name]) for name in loaded)]:
        yield name, value
        if isinstance(value, ModuleType) and is_users(value.__name__):
            yield from ((f"{name}.{inner}", vars(value)[inner]) for inner in sorted(names & set(vars(value))))


def _globals_read(code: CodeType) -> set[str]:
    import dis

    return {step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
