"""The cable's element is spectral: mass sits at Lobatto's points, which are its nodes, and strain at Gauss's.

With one strain for each node that an element adds, it neither locks nor has a spurious mode.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from femstring import plugin as fp

P = 4  # the degree, and the count of Gauss's points
N = P + 1  # the count of nodes

_legendre = np.polynomial.Legendre.basis(P, domain=[0, 1])
NODES = np.concatenate([[0.0], np.sort(_legendre.deriv().roots().real), [1.0]])
NODE_WEIGHTS = 1 / (P * N * _legendre(NODES) ** 2)
GAUSS, GAUSS_WEIGHTS = fp.gauss(P)
SHAPES = np.linalg.inv(np.vander(NODES, increasing=True)).T
"""The coefficients of each node's shape function, constant term first."""

_GAUSS_SHAPES = np.linalg.inv(np.vander(GAUSS, increasing=True))


def from_nodes(xi: Any) -> fp.Floats:
    """The weights that interpolate from the nodes to each ξ."""
    return (np.asarray(xi)[..., None] ** np.arange(N)) @ SHAPES.T  # type: ignore[no-any-return]


def from_gauss(xi: Any) -> fp.Floats:
    """The weights that interpolate from Gauss's points to each ξ."""
    return (np.asarray(xi)[..., None] ** np.arange(P)) @ _GAUSS_SHAPES  # type: ignore[no-any-return]


def slopes(xi: Any) -> fp.Floats:
    """d/dξ of each node's shape function at each ξ."""
    return (np.asarray(xi)[..., None] ** np.arange(P)) @ (SHAPES[:, 1:] * np.arange(1, N)).T  # type: ignore[no-any-return]


B, D = slopes(GAUSS), slopes(NODES)
GAUSS_TO_NODES = from_gauss(NODES)
INTEGRAL = (NODES[:, None] ** np.arange(1, N) / np.arange(1, N)) @ _GAUSS_SHAPES
"""Integrates from ξ = 0 to each node what is known at Gauss's points."""

CURVATURE = np.hstack([-np.eye(N)[:, :1], -B.T * GAUSS_WEIGHTS, np.eye(N)[:, -1:]]) / NODE_WEIGHTS[:, None]
"""dθ/dξ at each node, in the weak sense, from the angles at the start, at Gauss's points and at the end."""

BENDING = CURVATURE.T @ (NODE_WEIGHTS[:, None] * CURVATURE)


@intrinsic  # type: ignore[untyped-decorator]
def table(context: Any, rows: Any, columns: Any) -> Any:
    """A small array of zeros on the stack, for a kernel, which can't allocate. Its shape must be a constant."""
    if not isinstance(rows, types.IntegerLiteral) or not isinstance(columns, types.IntegerLiteral):
        return None
    kind, shape = types.Array(types.float64, 2, "C"), (rows.literal_value, columns.literal_value)

    def generate(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = cgutils.alloca_once(builder, target.get_value_type(types.float64), size=shape[0] * shape[1])
        *sizes, row, item, whole = (
            target.get_constant(types.intp, size) for size in (*shape, 8 * shape[1], 8, 8 * shape[0] * shape[1])
        )
        cgutils.memset(builder, data, whole, 0)
        array = target.make_array(kind)(target, builder)
        target.populate_array(array, data=data, shape=sizes, strides=[row, item], itemsize=item, meminfo=None)
        return array._getvalue()

    return kind(rows, columns), generate


@fp.inner
def derivative(weights: fp.Floats, row: int, x: fp.Floats) -> tuple[float, float]:
    """One row of `B` or `D` times the nodes' (x, y). It takes differences first, so a translation gives exactly 0."""
    dx = dy = 0.0
    for j in range(1, N):
        dx += weights[row, j] * (x[2 * j] - x[0])
        dy += weights[row, j] * (x[2 * j + 1] - x[1])
    return dx, dy
