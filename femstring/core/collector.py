"""Sparing a large model the passes of Python's garbage collector, each of which goes through all its objects."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

MANY_PARTS = 200  # With more, those passes would add a sixth to the time; with ten thousand, a third.
OBJECTS_PER_PART = 300  # about three times what a member or a joint has, so garbage waits for at most a few models
AT_EVERY_PASS = (1, 1)  # how often the older generations are then looked at, so that an old model is freed


@contextmanager
def collecting_seldom(parts: int) -> Iterator[None]:
    """For work that makes many objects for each of so many parts, and next to no garbage."""
    usual = gc.get_threshold()
    is_taken = usual[1:] == AT_EVERY_PASS  # by an outer call, or by another thread, which will put it back
    is_raised = parts > MANY_PARTS and not is_taken and 0 < usual[0] < OBJECTS_PER_PART * parts
    if is_raised:
        gc.set_threshold(OBJECTS_PER_PART * parts, *AT_EVERY_PASS)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(*usual)
