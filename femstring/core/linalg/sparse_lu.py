"""The sparse LU of the solvers, which runs inside the time loop and redoes only what changed.

It is left-looking, with threshold pivoting (Gilbert and Peierls' method). On a chain in a narrow ordering it does the
work of a band solver, yet riders, long cords and hubs cost only their own fill. While the pattern and the pivots
hold, only the columns that a changed entry reaches are factored again; a constant matrix is factored once.
"""

import math

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats
from femstring.core.jit.calls import call_python, vector
from femstring.core.jit.compiling import hot, inlined, inner
from femstring.core.linalg.matrix import FACTOR, NO_ROOM, REGULAR, SINGULAR, SOLVE, Matrix, with_more_fill
from femstring.core.linalg.scaling import equilibrate

NOT_YET = -1  # the pivot of a row that is none so far


@hot
def factorize(m: Matrix, weights: Floats, zero_pivot: float) -> int:
    """Bring the factors up to date with the entries and ``weights``, doing the least that will serve.

    A pivot below the share ``zero_pivot`` of its column counts as zero. Returns `REGULAR`, `SINGULAR` or `NO_ROOM`.
    """
    progress = m.progress
    if m.stand_in:
        call_python(m.stand_in, (FACTOR,))
        if progress.is_handed_over:
            return REGULAR
    same_pattern, first_changed = _mark_changes(m)
    same_weights = True
    for k in range(len(weights)):
        same_weights &= m.weights[k] == weights[k]
        m.weights[k] = weights[k]
    keeps_scales = progress.is_factored and same_weights and not same_pattern  # as when a rider enters an element

    if not same_pattern:
        _compress(m)
        progress.is_factored = False
    if not (same_pattern and same_weights):
        _sum_constant_entries(m)
        first_changed = 0
    if first_changed < len(m.order):
        _sum_entries(m, same_pattern and same_weights)
    if progress.is_factored and _factor_again(m, first_changed):
        return REGULAR

    while True:
        if keeps_scales:
            _restore_scales(m)
        else:
            _scale_rows(m)
        outcome = _factor_afresh(m, zero_pivot)
        progress.is_factored = outcome == REGULAR
        if outcome != SINGULAR or not keeps_scales:
            return outcome
        keeps_scales = False


def factorized(matrix: Matrix, weights: Floats, zero_pivot: float = thresholds.SINGULAR_PIVOT) -> Matrix:
    """The matrix, factored with pivots chosen afresh. It is another bundle if the factors needed more room."""
    matrix.progress.is_factored = False
    while factorize(matrix, weights, zero_pivot) == NO_ROOM:
        matrix = with_more_fill(matrix)
    return matrix


# From the list of entries to compressed columns


@inlined
def _mark_changes(m: Matrix) -> tuple[bool, int]:
    """Mark the columns whose values changed. Returns whether the pattern is the same, and the first such column."""
    first_changed = len(m.order)
    same_pattern = m.progress.compressed == m.progress.filled
    for j in range(len(m.order)):
        m.marked[j] = False
    for varying in range(m.progress.filled - m.fixed):
        k = m.fixed + varying
        same_pattern &= m.last_row[varying] == m.row[k] and m.last_column[varying] == m.column[k]
        if m.last_value[varying] != m.value[k]:
            m.last_value[varying] = m.value[k]
            j = m.rank[m.column[k]]
            m.marked[j] = True
            first_changed = min(first_changed, j)
    return same_pattern, first_changed


@inner
def _compress(m: Matrix) -> None:
    """Find the pattern of the compressed columns, and where in it each listed entry goes."""
    n = len(m.order)
    filled = m.progress.filled
    m.progress.compressed = filled
    for k in range(m.fixed, filled):
        m.last_row[k - m.fixed] = m.row[k]
        m.last_column[k - m.fixed] = m.column[k]

    # A counting sort lists the entries by column, in `index`.
    column_end = m.scratch[0]
    latest_in_row = m.scratch[1]
    for j in range(n + 1):
        column_end[j] = 0
        latest_in_row[j] = -1
    for k in range(filled):
        column_end[m.rank[m.column[k]] + 1] += 1
    for j in range(n):
        column_end[j + 1] += column_end[j]
    for k in range(filled):
        j = m.rank[m.column[k]]
        m.index[column_end[j]] = k
        column_end[j] += 1

    # Their rows overwrite that list from behind, each once in a column.
    stored = listed = 0
    for j in range(n):
        m.start[j] = column_start = stored
        for p in range(listed, column_end[j]):
            k = m.index[p]
            i = m.rank[m.row[k]]
            if latest_in_row[i] < column_start:
                latest_in_row[i] = stored
                m.index[stored] = i
                stored += 1
            m.stored_at[k] = latest_in_row[i]
        listed = column_end[j]
    m.start[n] = stored


@inlined
def _sum_constant_entries(m: Matrix) -> None:
    """With the weights as they now are, which changes every column."""
    n = len(m.order)
    for p in range(m.start[n]):
        m.constant[p] = 0.0
    for k in range(m.fixed):
        m.constant[m.stored_at[k]] += m.weights[m.kind[k]] * m.value[k]
    for j in range(n):
        m.marked[j] = True


@inlined
def _sum_entries(m: Matrix, same_constant: bool) -> None:
    """Add the varying entries to the constant part. If they are few, only their own places are first put back."""
    filled = m.progress.filled
    stored = m.start[len(m.order)]
    if same_constant and filled - m.fixed < stored:
        for k in range(m.fixed, filled):
            m.entry[m.stored_at[k]] = m.constant[m.stored_at[k]]
    else:
        entry = vector(m.entry, 0, stored)
        constant = vector(m.constant, 0, stored)
        for p in range(len(entry)):
            entry[p] = constant[p]
    for k in range(m.fixed, filled):
        m.entry[m.stored_at[k]] += m.value[k]


# The scales of the rows, by which pivots are compared


@inlined
def _scales_from_diagonal(m: Matrix) -> None:
    """A first guess. It is zero where the diagonal tells nothing."""
    n = len(m.order)
    negligible = 0.0
    if not m.weights[m.mass_kind]:  # With no mass, a stiffness may be mere round-off, as a link's along itself is.
        for j in range(n):
            for p in range(m.start[j], m.start[j + 1]):
                if m.index[p] == j:
                    negligible = max(negligible, thresholds.ZERO_STIFFNESS * m.entry[p])
    for j in range(n):
        least = m.least_stiffness[j] * m.weights[m.stiffness_kind]
        m.work[j] = 1.0 / math.sqrt(least) if least else 0.0
        for p in range(m.start[j], m.start[j + 1]):
            if m.index[p] == j and least:
                m.work[j] = 1.0 / math.sqrt(max(abs(m.entry[p]), least))
            elif m.index[p] == j and m.entry[p] > negligible:
                m.work[j] = 1.0 / math.sqrt(m.entry[p])
            elif m.index[p] == j and m.entry[p] < 0.0 and m.compliance_weight[j]:
                m.work[j] = m.compliance_weight[j] / math.sqrt(-m.entry[p])
            elif m.index[p] == j and m.entry[p] < -negligible:  # a freedom that compression has softened
                m.work[j] = thresholds.COMPLIANCE_WEIGHT / math.sqrt(-m.entry[p])
    for j in range(n):
        m.scale[j] = m.work[j]
        for p in range(m.start[j], m.start[j + 1]):
            if abs(m.entry[p]) * m.work[m.index[p]] * m.work[j] > thresholds.DWARFING_COUPLING:
                m.scale[j] = 0.0


@inner
def _scale_rows(m: Matrix) -> None:
    """Equilibrate, and then make each row's largest entry exactly one."""
    n = len(m.order)
    _scales_from_diagonal(m)
    equilibrate(m.start, m.index, m.entry, m.scale, m.work, 0, thresholds.SPREADING_SWEEPS)
    peak = m.work
    for i in range(n):
        peak[i] = 0.0
    for j in range(n):
        for p in range(m.start[j], m.start[j + 1]):
            peak[m.index[p]] = max(peak[m.index[p]], abs(m.entry[p]) * m.scale[j])
    for i in range(n):
        m.scale[i] = 1.0 / peak[i] if peak[i] else 1.0
        peak[i] = 0.0


@inlined
def _restore_scales(m: Matrix) -> None:
    """Put the scales, which went with their pivots, back with their rows."""
    for i in range(len(m.order)):
        m.work[i] = m.scale[m.pivot_of[i]]
    _scales_from_work(m)


@inner
def _scales_from_work(m: Matrix) -> None:
    for i in range(len(m.order)):
        m.scale[i] = m.work[i]
        m.work[i] = 0.0


# Factoring


@inlined
def _subtract_column(work: Floats, index: Array, factor: Floats, start: Array, j: int, times: float) -> None:
    """Take a multiple of a factor's column j from ``work``. Columns are short, so the usual lengths are spelt out."""
    q = start[j] + 0  # The sum is signed, as what is added to it is.
    end = start[j + 1]
    while q + 3 <= end:
        work[index[q]] -= factor[q] * times
        work[index[q + 1]] -= factor[q + 1] * times
        work[index[q + 2]] -= factor[q + 2] * times
        q += 3
    if q < end:
        work[index[q]] -= factor[q] * times
        if q + 1 < end:
            work[index[q + 1]] -= factor[q + 1] * times


@inner
def _reach(m: Matrix, j: int) -> int:
    """The rows that column j fills, by a depth-first search through the columns of L so far.

    They are left in the order of elimination in the first row of `scratch`, from the place returned.
    """
    reached = m.scratch[0]
    path = m.scratch[1]
    resume_at = m.scratch[2]  # for each row on the path, the next entry of its column of L
    visited_by = m.scratch[3]
    top = len(m.order)
    for p in range(m.start[j], m.start[j + 1]):
        if visited_by[m.index[p]] == j:
            continue
        depth = 0
        path[0] = m.index[p]
        while depth >= 0:
            i = path[depth]
            pivot = m.pivot_of[i]
            if visited_by[i] != j:
                visited_by[i] = j
                resume_at[depth] = m.lower_start[pivot] if pivot >= 0 else 0
            q = resume_at[depth]
            end = m.lower_start[pivot + 1] if pivot >= 0 else 0
            while q < end and visited_by[m.lower_index[q]] == j:
                q += 1
            if q < end:
                resume_at[depth] = q + 1
                depth += 1
                path[depth] = m.lower_index[q]
            else:
                depth -= 1
                top -= 1
                reached[top] = i
    return top


@inlined
def _preferred_row(m: Matrix, j: int, largest_row: int, largest: float) -> int:
    """The pivot of column j.

    A slave goes with its constraint's row, and a multiplier with its slave's, which merges the slave into its master.
    Any other column takes its diagonal if that is large enough.
    """
    partner = j + 1 if j % 2 == 0 else j - 1
    if j < m.merged and m.pivot_of[partner] == NOT_YET and m.work[partner]:
        return partner
    if m.pivot_of[j] == NOT_YET and abs(m.work[j]) * m.scale[j] >= thresholds.LEAST_PIVOT * largest:
        return j
    return largest_row


@inner
def _factor_afresh(m: Matrix, zero_pivot: float) -> int:
    """Choose pivots and factor. A column that has none is marked, and gets one of its own size."""
    n = len(m.order)
    work = m.work
    reached = m.scratch[0]
    for j in range(n):
        m.pivot_of[j] = m.scratch[3, j] = NOT_YET
    outcome = REGULAR
    in_lower = in_upper = spare_row = 0
    for j in range(n):
        top = _reach(m, j)
        if max(in_lower, in_upper) + n - top > len(m.lower):
            return NO_ROOM

        # Solve with L so far. That gives the column of U, and the candidates for its pivot.
        for p in range(m.start[j], m.start[j + 1]):
            work[m.index[p]] = m.entry[p]
        row = NOT_YET
        largest_candidate = column_size = 0.0
        for p in range(top, n):
            i = reached[p]
            pivot = m.pivot_of[i]
            value = work[i]
            size = abs(value) * m.scale[i]
            column_size = max(column_size, size)
            if pivot != NOT_YET:
                work[i] = 0.0
                m.upper_index[in_upper] = pivot
                m.upper[in_upper] = value * m.inverse[pivot]
                in_upper += 1
                for q in range(m.lower_start[pivot], m.lower_start[pivot + 1]):
                    work[m.lower_index[q]] -= m.lower[q] * value
            elif size > largest_candidate:
                row = i
                largest_candidate = size

        m.marked[j] = not largest_candidate > zero_pivot * column_size
        if m.marked[j]:
            outcome = SINGULAR
            while m.pivot_of[spare_row] != NOT_YET:
                spare_row += 1
            row = j if m.pivot_of[j] == NOT_YET else spare_row
            work[row] = (column_size if column_size else 1.0) / m.scale[row]
        else:
            row = _preferred_row(m, j, row, largest_candidate)
        m.pivot_of[row] = j
        m.source[j] = m.order[row]
        m.inverse[j] = 1.0 / work[row]
        work[row] = 0.0

        # The other candidates are the column of L.
        for p in range(top, n):
            i = reached[p]
            if m.pivot_of[i] == NOT_YET:
                m.lower_index[in_lower] = i
                m.lower[in_lower] = work[i] * m.inverse[j]
                work[i] = 0.0
                in_lower += 1
        m.lower_start[j + 1] = in_lower
        m.upper_start[j + 1] = in_upper

    # From here on, rows go by their pivots.
    for q in range(in_lower):
        m.lower_index[q] = m.pivot_of[m.lower_index[q]]
    for i in range(n):
        work[m.pivot_of[i]] = m.scale[i]
    _scales_from_work(m)
    return outcome


@inner
def _factor_again(m: Matrix, first: int) -> bool:
    """Redo the marked columns, and those that depend on them, with the same pivots. False if a pivot has worn out."""
    work = m.work
    is_sound = True
    for j in range(first, len(m.order)):
        is_changed = m.marked[j]
        if not is_changed:
            for p in range(m.upper_start[j], m.upper_start[j + 1]):
                is_changed |= m.marked[m.upper_index[p]]
            if not is_changed:
                continue
            m.marked[j] = True

        for p in range(m.start[j], m.start[j + 1]):
            work[m.pivot_of[m.index[p]]] = m.entry[p]
        for p in range(m.upper_start[j], m.upper_start[j + 1]):
            pivot = m.upper_index[p]
            value = work[pivot]
            m.upper[p] = value * m.inverse[pivot]
            work[pivot] = 0.0
            _subtract_column(work, m.lower_index, m.lower, m.lower_start, pivot, value)

        inverse = 1.0 / work[j]
        largest = 0.0
        for q in range(m.lower_start[j], m.lower_start[j + 1]):
            i = m.lower_index[q]
            largest = max(largest, abs(work[i]) * m.scale[i])
            m.lower[q] = work[i] * inverse
            work[i] = 0.0
        least = thresholds.WORN_PIVOT * largest if j >= m.merged else 0.0  # Merging is exact, whatever the sizes.
        is_sound &= abs(work[j]) * m.scale[j] > least
        m.inverse[j] = inverse
        work[j] = 0.0
    return is_sound


# Solving


@hot
def substitute(m: Matrix, f: Floats, change: Floats) -> None:
    """Solve tangent · change = -f. Both are indexed by slot."""
    n = len(m.order)
    work = m.work
    for j in range(n):
        value = work[j] - f[m.source[j]]
        work[j] = value * m.inverse[j]
        _subtract_column(work, m.lower_index, m.lower, m.lower_start, j, value)
    if m.progress.is_handed_over:  # Then these two sweeps only gather and scatter.
        call_python(m.stand_in, (SOLVE,))
    for back in range(n):
        j = n - 1 - back
        value = work[j]
        change[m.order[j]] = value
        work[j] = 0.0
        _subtract_column(work, m.upper_index, m.upper, m.upper_start, j, value)


@inner
def substitute_leading(m: Matrix, end: int) -> int:
    """Solve in place for a right side in `work`, by pivot, that is zero from ``end`` on.

    Returns the same bound for the solution. Small components come first, so what concerns only them costs little.
    """
    n = len(m.order)
    if m.progress.is_handed_over:
        call_python(m.stand_in, (SOLVE,))
        return n
    work = m.work
    j = 0
    while j < end:
        value = work[j]
        if value:
            work[j] = value * m.inverse[j]
            _subtract_column(work, m.lower_index, m.lower, m.lower_start, j, value)
            if end < n:
                for q in range(m.lower_start[j], m.lower_start[j + 1]):
                    if m.lower[q]:
                        end = max(end, m.lower_index[q] + 1)
        j += 1
    for j in range(end - 1, -1, -1):
        _subtract_column(work, m.upper_index, m.upper, m.upper_start, j, work[j])
    return end
