"""The small kernels that tie a cable to its riders, pulleys and winch."""

import math

from femstring import plugin as fp
from femstring.plugin import Floats


@fp.shape
def fraction(p: Floats, x: Floats, g: Floats, H: Floats) -> float:
    """How far x₀ is on the way from x₁ to x₂."""
    per = 1.0 / (x[2] - x[1])
    f = (x[0] - x[1]) * per
    g[0], g[1], g[2] = per, (f - 1) * per, -f * per
    for k in range(3):
        for end, sign in ((1, per), (2, -per)):
            H[k, end] += sign * g[k]
            H[end, k] += sign * g[k]
    return float(f)


@fp.shape
def tension(p: Floats, x: Floats, g: Floats, H: Floats) -> float:
    """The elastic tension where dr/dξ is (p₀ + x₀, p₁ + x₁), h is p₂ + x₂, the thermal strain x₃, and EA p₃.

    It serves for limits and watches, which put no force on it, so it needs no Hessian.
    """
    dx, dy, h = p[0] + x[0], p[1] + x[1], p[2] + x[2]
    size = math.sqrt(dx * dx + dy * dy)
    strain = size / h - 1.0 - x[3]
    if not strain > 0.0:
        return 0.0
    g[0], g[1], g[2], g[3] = p[3] * dx / (size * h), p[3] * dy / (size * h), -p[3] * size / (h * h), -p[3]
    return float(p[3] * strain)


@fp.shape
def capstan(p: Floats, x: Floats, g: Floats, H: Floats) -> float:
    """tanh(μ β / 2), with μ = p₀: the difference of the two tensions over their sum, as the cable slips."""
    share = math.tanh(0.5 * p[0] * x[0])
    g[0] = 0.5 * p[0] * (1 - share * share)
    H[0, 0] = -p[0] * share * g[0]
    return share


@fp.law
def kinetic(p: Floats, x: Floats, v: Floats, a: Floats, r: Floats, K: Floats, C: Floats, M: Floats, e: Floats) -> None:
    """Lagrange's equations for the kinetic energy p₀ x₀ v₁ v₂."""
    r[0] = -p[0] * v[1] * v[2]
    e[0] -= r[0] * x[0]
    for i, j in ((1, 2), (2, 1)):
        r[i] = p[0] * (x[0] * a[j] + v[0] * v[j])
        M[i, j], K[i, 0] = p[0] * x[0], p[0] * a[j]
        C[i, j], C[i, 0], C[0, i] = p[0] * v[0], p[0] * v[j], -p[0] * v[j]


@fp.law
def feed(p: Floats, x: Floats, v: Floats, a: Floats, r: Floats, K: Floats, C: Floats, M: Floats, e: Floats) -> None:
    """The momentum that cable of density p₀ brings from a winch that moves by (x₁, x₂), as the s there, x₀, falls."""
    for i in (1, 2):
        r[i], C[i, i], C[i, 0] = p[0] * v[0] * v[i], p[0] * v[0], p[0] * v[i]
        r[0] -= 0.5 * p[0] * v[i] * v[i]
        C[0, i] = -p[0] * v[i]
        e[3] -= 0.5 * p[0] * v[0] * v[i] * v[i]
