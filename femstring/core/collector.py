"""Sparing a large model the passes of Python's garbage collector, each of which goes through all its objects."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

MANY_PARTS = 200  # With more, those passes would add a sixth to the time; with ten thousand, a third.
OBJECTS_PER_PART = 300  # about three times what a member or a joint has, so garbage waits for at most a few models


@contextmanager
def collecting_seldom(parts: int) -> Iterator[None]:
    """For work that makes many objects for each of so many parts, and next to no garbage."""
    usual = gc.get_threshold()
    is_raised = parts > MANY_PARTS and 0 < usual[0] < OBJECTS_PER_PART * parts
    if is_raised:
        gc.set_threshold(OBJECTS_PER_PART * parts, 1, 1)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(*usual)
