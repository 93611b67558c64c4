"""The string's element on a mesh that slides (arbitrary Lagrangian-Eulerian), and the mesh's own coordinate."""

import math

from femstring import plugin as fp
from femstring.plugin import Floats

GAUSS = ((0.5 - math.sqrt(0.15), 5 / 18), (0.5, 8 / 18), (0.5 + math.sqrt(0.15), 5 / 18))


@fp.law(linear=True)
def element(p: Floats, x: Floats, v: Floats, a: Floats, r: Floats, K: Floats, C: Floats, M: Floats, e: Floats) -> None:
    """A quadratic element, from fraction p₂ to p₃ of a span whose ends move.

    x holds three deflections w, the s of the span's two ends, and two tensions, which p₄ + p₅ ξ blends. p₀ is the
    mass per length ρ, p₁ its weight across the string, and p₆ the least length. With the mesh moving at u, the material
    moves at z = ẇ - u w', and these are Lagrange's equations for ½ ∫ ρ z² - T w'² ds, for w and for the span's ends.
    """
    rho, share = p[0], p[3] - p[2]
    h, growth = max(share * (x[4] - x[3]), p[6]), share * (v[4] - v[3])
    per = 1.0 / h
    r0 = r1 = r2 = by_length = momentum = moment = kinetic = potential = 0.0
    for xi, weight in GAUSS:
        n = (1 - xi) * (1 - 2 * xi), 4 * xi * (1 - xi), xi * (2 * xi - 1)
        d = 4 * xi - 3, 4 - 8 * xi, 4 * xi - 1
        fraction, blend = p[2] + share * xi, p[4] + p[5] * xi
        u, b = v[3] + (v[4] - v[3]) * fraction, a[3] + (a[4] - a[3]) * fraction
        tension = x[5] + (x[6] - x[5]) * blend
        w, rate = n[0] * x[0] + n[1] * x[1] + n[2] * x[2], n[0] * v[0] + n[1] * v[1] + n[2] * v[2]
        rise, rise_rate = d[0] * (x[0] - x[1]) + d[2] * (x[2] - x[1]), d[0] * (v[0] - v[1]) + d[2] * (v[2] - v[1])
        slope = rise * per
        z = rate - u * slope
        hz_rate = h * (n[0] * a[0] + n[1] * a[1] + n[2] * a[2]) + growth * rate - b * rise - u * rise_rate
        body, flux = weight * (rho * hz_rate - p[1] * h), weight * (rho * u * z + tension * slope)
        r0, r1, r2 = r0 + body * n[0] + flux * d[0], r1 + body * n[1] + flux * d[1], r2 + body * n[2] + flux * d[2]
        drag = -weight * rho * ((hz_rate - growth * z) * slope + z * rise_rate)
        momentum, moment = momentum + drag, moment + drag * fraction
        by_length += weight * (rho * z * (0.5 * z + u * slope) + 0.5 * tension * slope * slope + p[1] * w)
        strain = 0.5 * weight * slope * rise
        r[5] += strain * (1 - blend)
        r[6] += strain * blend
        kinetic, potential = (
            kinetic + 0.5 * weight * rho * h * z * z,
            potential + strain * tension - weight * p[1] * h * w,
        )
        if e[4]:
            for i in range(3):
                heavy, taut = weight * rho * n[i], weight * (tension - rho * u * u) * per * d[i]
                for j in range(3):
                    M[i, j] += heavy * h * n[j]
                    C[i, j] += heavy * (growth * n[j] - u * d[j]) + weight * rho * u * d[i] * n[j]
                    K[i, j] += (taut - heavy * b) * d[j]
    r[0], r[1], r[2] = r0, r1, r2
    r[3], r[4] = momentum - moment + share * by_length, moment - share * by_length
    e[0] += kinetic
    e[1] += potential


@fp.law(linear=True)
def axial_mass(
    p: Floats, x: Floats, v: Floats, a: Floats, r: Floats, K: Floats, C: Floats, M: Floats, e: Floats
) -> None:
    """The mass of a span of length x₂, half on each end's axial freedom. p₀ is per length, and p₁ its gravity."""
    half = 0.5 * p[0] * x[2]
    for i in range(2):
        r[i], M[i, i], C[i, i] = half * (a[i] - p[1]) + 0.5 * p[0] * v[2] * v[i], half, 0.5 * p[0] * v[2]
        r[2] -= 0.5 * p[0] * (0.5 * v[i] * v[i] + p[1] * x[i])
        e[0] += 0.5 * half * v[i] * v[i]
        e[1] -= half * p[1] * x[i]


@fp.shape
def mesh_place(p: Floats, x: Floats, g: Floats, H: Floats) -> float:
    """For s = x₀ among the span ends x₁, x₂, …: η, the span's number plus the fraction of it; or if p₀, dη/ds."""
    spans = len(x) - 2
    if not x[1] - p[1] <= x[0] <= x[spans + 1] + p[1]:
        return -1.0
    j = 1
    while j < spans and x[0] >= x[j + 1]:
        j += 1
    if x[j + 1] - x[j] <= p[1]:
        return 0.0 if p[0] else float(j)
    per = 1.0 / (x[j + 1] - x[j])
    if p[0]:
        g[j], g[j + 1] = per * per, -per * per
        H[j, j] = H[j + 1, j + 1] = 2 * per**3
        H[j, j + 1] = H[j + 1, j] = -2 * per**3
        return float(per)
    f = min(max((x[0] - x[j]) * per, 0.0), 1.0)
    g[0], g[j], g[j + 1] = per, (f - 1) * per, -f * per
    H[0, j] = H[j, 0] = per * per
    H[0, j + 1] = H[j + 1, 0] = -per * per
    H[j, j], H[j + 1, j + 1] = 2 * (f - 1) * per * per, 2 * f * per * per
    H[j, j + 1] = H[j + 1, j] = (1 - 2 * f) * per * per
    return float(j - 1 + f)
