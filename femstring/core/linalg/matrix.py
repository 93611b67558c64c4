"""The sparse matrix that compiled code fills and factors.

It is a list of entries (row, column, value), which may repeat and are then summed. The constant entries come first,
each of a kind that has a weight. Whoever fills it writes the varying ones from ``fixed`` on, and puts where
they end in ``progress.filled``. All else in the bundle belongs to this package.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints
from femstring.core.jit.bundles import Bundle, Record, record

Entries: TypeAlias = tuple[Array, Array, Floats]  # rows, columns and values
Fixed: TypeAlias = list[tuple[int, Entries]]  # constant entries, by kind

KINDS = 5  # of constant entries
NEVER = -1

# How a factorization ended. After `NO_ROOM`, try again `with_more_fill`.
REGULAR, SINGULAR, NO_ROOM = range(3)

# What a stand-in is asked to do. It sets `Progress.is_handed_over` if it has factored, and solves in `Matrix.work`.
FACTOR, SOLVE = range(2)


def indices(values: ArrayLike) -> Array:
    """An index array as compiled code wants it."""
    return np.array(values, dtype=np.uint32)


NO_ENTRIES: Entries = indices([]), indices([]), np.zeros(0)


def joined_indices(arrays: Sequence[Array]) -> Array:
    return np.concatenate(arrays, dtype=np.uint32, casting="unsafe")


def joined(lists: Sequence[Entries]) -> Entries:
    """Several lists of entries as one."""
    rows, columns, values = zip(NO_ENTRIES, *lists, strict=True)
    return joined_indices(rows), joined_indices(columns), np.concatenate(values)


def element_entries(slots: Array, matrices: Floats) -> Entries:
    """The entries of element matrices, of shape (elements, n, n), on ``slots``, of shape (elements, n)."""
    n = slots.shape[1]
    slots = slots.astype(np.uint32)
    return slots.repeat(n), slots.repeat(n, axis=0).ravel(), matrices.ravel()


@record
class Progress(Record):
    """How far the entries have been written, and what has been made of them."""

    filled: int = 0  # where the varying entries end
    compressed: int = 0  # what `filled` was when the compressed columns were made, or `NEVER`
    is_factored: bool = False
    is_handed_over: bool = False  # whether the stand-in has the factors. The matrix's own are then a unit matrix.


class Matrix(Bundle):
    """The tangent as entries, as compressed columns, and as factors. The last two go by place in the `order`."""

    progress: Progress
    mass_kind: int  # the kind of the constant entries that are masses
    stiffness_kind: int
    stand_in: int  # 0, or the address of a function in Python that is asked first to `FACTOR`, and then to `SOLVE`

    # The entries, by slot. The first `fixed` are constant.
    fixed: int
    row: Array
    column: Array
    value: Floats
    kind: Array  # of each constant one

    # The varying entries and the weights, as they were when last factored
    last_row: Array
    last_column: Array
    last_value: Floats
    weights: Floats

    # The unknowns
    order: Array  # the slot at each place
    rank: Array  # the place of each slot
    merged: int  # how many of the first are slaves and their multipliers, in pairs
    compliance_weight: Floats  # by which the scale of a row that has a compliance is multiplied; 0 for a freedom
    least_stiffness: Floats  # Where it is not zero, a diagonal that is smaller or negative tells nothing of the scale.

    # The compressed columns
    start: Array
    index: Array
    entry: Floats
    constant: Floats  # the part of each entry that does not vary
    stored_at: Array  # where each listed entry is summed

    # The factors, as compressed columns without their diagonals
    lower_start: Array
    lower_index: Array
    lower: Floats
    upper_start: Array
    upper_index: Array
    upper: Floats
    inverse: Floats  # of each pivot
    pivot_of: Ints  # the pivot that each row became
    source: Array  # the slot whose equation each pivot is
    scale: Floats  # of each row, for comparing pivots
    marked: Array  # the columns to factor again; or after factoring afresh, those that had no pivot

    # Work space
    work: Floats  # It is left all zero.
    scratch: Ints  # four rows


def new_matrix(
    order: Array,
    merged: int,
    fixed: Fixed,
    room: int,
    *,
    mass_kind: int,
    stiffness_kind: int,
    compliance_weight: Floats,
    least_stiffness: Floats,
) -> Matrix:
    """A tangent with the ``fixed`` entries, and ``room`` for more. Room that is never written to takes no memory.

    ``compliance_weight`` and ``least_stiffness`` have a number for every slot.
    """
    spare = np.zeros(room, np.uint32)
    row, column, value = joined([*(listed for _, listed in fixed), (spare, spare, np.zeros(room))])
    kind = np.array([kind for kind, _ in fixed], np.uint8).repeat([len(values) for _, (_, _, values) in fixed])
    n = len(order)
    rank = np.zeros(len(compliance_weight), np.uint32)
    rank[order] = np.arange(n)
    fill = min(len(row) + thresholds.FIRST_FILL * n, n * n) + 1
    return Matrix(
        progress=Progress(filled=len(kind), compressed=NEVER),
        mass_kind=mass_kind,
        stiffness_kind=stiffness_kind,
        stand_in=0,
        fixed=len(kind),
        row=row,
        column=column,
        value=value,
        kind=kind,
        last_row=np.zeros(room, np.uint32),
        last_column=np.zeros(room, np.uint32),
        last_value=np.zeros(room),
        weights=np.zeros(KINDS),
        order=order,
        rank=rank,
        merged=merged,
        compliance_weight=compliance_weight[order],
        least_stiffness=least_stiffness[order],
        start=np.zeros(n + 1, np.uint32),
        index=np.zeros(len(row), np.uint32),
        entry=np.zeros(len(row)),
        constant=np.zeros(len(row)),
        stored_at=np.zeros(len(row), np.uint32),
        lower_start=np.zeros(n + 1, np.uint32),
        lower_index=np.zeros(fill, np.uint32),
        lower=np.zeros(fill),
        upper_start=np.zeros(n + 1, np.uint32),
        upper_index=np.zeros(fill, np.uint32),
        upper=np.zeros(fill),
        inverse=np.zeros(n),
        pivot_of=np.zeros(n, np.int64),
        source=np.zeros(n, np.uint32),
        scale=np.zeros(n),
        marked=np.zeros(n, bool),
        work=np.zeros(n),
        scratch=np.zeros((4, n + 1), np.int64),
    )


def room(matrix: Matrix) -> int:
    """How many varying entries it can hold."""
    return len(matrix.value) - matrix.fixed


def with_room(matrix: Matrix, varying: int) -> Matrix:
    """The same matrix, with room for at least this many varying entries."""
    more = varying - room(matrix)
    if more <= 0:
        return matrix
    matrix.progress.compressed = NEVER
    listed = "row", "column", "value", "last_row", "last_column", "last_value"
    compressed = "index", "entry", "constant", "stored_at"
    return matrix.replace(**{name: np.pad(getattr(matrix, name), (0, more)) for name in listed + compressed})


def with_more_fill(matrix: Matrix) -> Matrix:
    """The same matrix, with twice the room for its factors."""
    matrix.progress.is_factored = False
    fill = 2 * len(matrix.lower)
    return matrix.replace(
        lower_index=np.zeros(fill, np.uint32),
        lower=np.zeros(fill),
        upper_index=np.zeros(fill, np.uint32),
        upper=np.zeros(fill),
    )


def without_factors(matrix: Matrix) -> Matrix:
    """The same matrix, with fresh room for all that is made of its entries. That takes no memory until it is used."""
    matrix.progress.compressed = NEVER
    matrix.progress.is_factored = False
    made = "index", "entry", "constant", "stored_at", "lower_index", "lower", "upper_index", "upper", "scratch"
    arrays: dict[str, Array] = {name: getattr(matrix, name) for name in made}
    return matrix.replace(**{name: np.zeros(array.shape, array.dtype) for name, array in arrays.items()})


def hand_over(matrix: Matrix) -> None:
    """Make its own factors those of a unit matrix, so that a substitution leaves all to the stand-in."""
    matrix.progress.is_factored = False
    matrix.progress.is_handed_over = True
    matrix.lower_start[:] = matrix.upper_start[:] = 0
    matrix.inverse[:] = 1.0
    matrix.pivot_of[:] = np.arange(len(matrix.order))
    matrix.source[:] = matrix.order
    matrix.marked[:] = False


def entries(matrix: Matrix, weights: Floats) -> Entries:
    """The entries last written, with repeats, and with the constant ones weighted."""
    filled = matrix.progress.filled
    values = matrix.value[:filled].copy()
    values[: matrix.fixed] *= weights[matrix.kind]
    return matrix.row[:filled], matrix.column[:filled], values


def diagonal(matrix: Matrix, weights: Floats) -> Floats:
    """That of the `entries`, by slot."""
    filled = matrix.progress.filled
    places = np.flatnonzero(matrix.row[:filled] == matrix.column[:filled])
    values = matrix.value[places]
    constant = places[: places.searchsorted(matrix.fixed)]
    values[: len(constant)] *= weights[matrix.kind[constant]]
    return np.bincount(matrix.row[places], values, len(matrix.rank)).astype(float, copy=False)


def unknowns(matrix: Matrix) -> Ints:
    """The indices that have a row and a column, in ascending order."""
    return np.sort(matrix.order).astype(np.int64)


def undetermined(matrix: Matrix) -> Array:
    """The unknowns that had no pivot in a factorization that began afresh, or that ended as `SINGULAR`."""
    return matrix.order[matrix.marked]
