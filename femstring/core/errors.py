"""Faults and doubts. Every message names the part, the cause and a remedy."""

from __future__ import annotations

import difflib
import functools
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class ModelError(ValueError):
    """The description is wrong. ``argument`` is the argument at fault, where there is one.

    If it only showed in the course of a run, ``partial`` is the result so far.
    """

    partial: Any = None

    def __init__(self, message: str, *, argument: str | None = None) -> None:
        super().__init__(message)
        self.argument = argument


class MechanismError(ModelError):
    """Nothing holds a part against some motion, so there is no static equilibrium."""


class SolverError(RuntimeError):
    """A solve failed. ``partial`` is the result so far, or None if there is none."""

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


class ModelWarning(UserWarning):
    """The answer is in doubt."""


_held: ContextVar[list[str] | None] = ContextVar("held_warnings", default=None)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings in a list, instead of issuing them."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def warn(message: str) -> None:
    """Issue a `ModelWarning` that points at the user's own line."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    level, frame = 2, sys._getframe(1)
    while frame.f_back is not None and str(frame.f_globals.get("__name__")).startswith("femstring"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, ModelWarning, stacklevel=level)


def keeping_warnings(analysis: Callable[P, R]) -> Callable[P, R]:
    """Make an analysis issue each kind of warning once, at its end, and keep them in its result's ``warnings``."""

    @functools.wraps(analysis)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        with held_warnings() as held:
            try:
                result: Any = analysis(*args, **kwargs)
            except TypeError:
                explain_keywords(analysis.__name__, analysis, kwargs)
                raise
            except (SolverError, ModelError, KeyboardInterrupt) as fault:
                for doubt in _distinct(held):
                    fault.add_note(f"Before that: {doubt}")
                if (partial := getattr(fault, "partial", None)) is not None:
                    partial.warnings = _distinct(held)
                raise
        result.warnings = _distinct(held)
        for doubt in result.warnings:
            warn(doubt)
        return result  # type: ignore[no-any-return]

    return run


def _distinct(messages: list[str]) -> list[str]:
    """The first of each set of messages that name one part and differ only in their figures."""
    first: dict[tuple[str, str], str] = {}
    for message in messages:
        part, _, cause = message.partition(": ")
        first.setdefault((part, re.sub(r"\d[\d.e+-]*", "", cause)), message)
    return list(first.values())


def nearest(word: str, known: Iterable[str]) -> str:
    """A remedy for an unknown word: the nearest known one, or else all of them."""
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    if close:
        return f"Did you mean {by_case[close[0]]!r}?"
    return f"Use one of: {', '.join(sorted(by_case.values())[:40])}."


def explain_keywords(owner: str, function: Callable[..., object], given: Iterable[str]) -> None:
    """If a keyword is one that the ``function`` doesn't take, raise Python's `TypeError`, but with a remedy."""
    parameters = inspect.signature(function).parameters
    if any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        return
    known = [name for name in parameters if name != "self"]
    for keyword in given:
        if keyword not in known:
            cause = f"{owner} got an unexpected keyword argument {keyword!r}."
            raise TypeError(f"{cause} {nearest(keyword, known)}") from None


def listing(things: Iterable[object], most: int = 6) -> str:
    """'a, b and c', without repeats, cut short after ``most``."""
    names = list(map(str, dict.fromkeys(things)))
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
