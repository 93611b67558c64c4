"""The cable's element, on a mesh that may slide through the material (arbitrary Lagrangian-Eulerian).

It runs from fraction f₀ to f₁ of a span, so its unstretched length h and the mesh's speed u follow from the s of the
span's two ends. Every residual is Lagrange's equation, those for the two s too: they hold the jump conditions at a
trolley or a pulley, and give the force that drives a prescribed rider or a winch.
"""

import math

from femstring import plugin as fp
from femstring.plugin import Floats
from femstring_elements.cables.basis import BENDING, GAUSS_WEIGHTS, NODE_WEIGHTS, NODES, B, D, N, P, derivative, table

# Inputs: (x, y) of each node, how far the s of the span's ends have moved, the thermal strain, and with bending
# stiffness how far the two ends have turned.
S, THERMAL, TURN = 2 * N, 2 * N + 2, 2 * N + 3

# Parameters. Those from LENGTH on describe the state in which all the inputs are zero: h, the weight's potential per
# length, the energy that counts as none, the angles of the ends, dr/dξ at the nodes and at Gauss's points, and the
# strains there.
DENSITY, STIFFNESS, LAG, RIGIDITY, DRAG, WEIGHT, _, FIRST, LAST, SLIDES, FORCE, BLUR = range(12)
LENGTH, HEIGHT, DATUM, ANGLES = range(12, 16)
AT_NODES = ANGLES + 2
AT_GAUSS = AT_NODES + 2 * N
STRAINS = AT_GAUSS + 2 * P
PARAMETERS = STRAINS + P

# Columns of the table of Gauss's points: the unit tangent, 1 / |dr/dξ|, the rate of dr/dξ along and across it, the
# strain, and the moment on the tangent's angle.
TX, TY, PER, ALONG, ACROSS, STRAIN, MOMENT = range(7)
ANGLE_COUNT = P + 2


@fp.inner
def _spread(g: int, xx: float, xy: float, yx: float, yy: float, K: Floats) -> None:
    """Add to K a 2 × 2 tangent with respect to dr/dξ at one of Gauss's points."""
    for i in range(N):
        for j in range(N):
            both = B[g, i] * B[g, j]
            K[2 * i, 2 * j] += both * xx
            K[2 * i, 2 * j + 1] += both * xy
            K[2 * i + 1, 2 * j] += both * yx
            K[2 * i + 1, 2 * j + 1] += both * yy


@fp.inner
def _spread_length(g: int, share: float, ix: float, iy: float, ox: float, oy: float, own: float, K: Floats) -> None:
    """Add the tangents of the force with respect to h, of h's force with respect to dr/dξ, and of h's to h."""
    for k in range(2):
        sign = share if k else -share
        for j in range(N):
            K[2 * j, S + k] += sign * B[g, j] * ix
            K[2 * j + 1, S + k] += sign * B[g, j] * iy
            K[S + k, 2 * j] += sign * B[g, j] * ox
            K[S + k, 2 * j + 1] += sign * B[g, j] * oy
        K[S + k, S + k] += share * share * own
        K[S + k, S + 1 - k] -= share * share * own


@fp.inner
def _angle(sine: float, cosine: float) -> float:
    """The angle of a unit vector. Most are small, and for those the series of asin is exact to round-off, and quick."""
    if abs(sine) > 0.04 or cosine < 0.0:
        return math.atan2(sine, cosine)
    z = sine * sine
    return sine * (1.0 + z * (1 / 6 + z * (3 / 40 + z * (15 / 336 + z * (35 / 1152)))))


@fp.inner
def _bend(p: Floats, x: Floats, v: Floats, r: Floats, K: Floats, C: Floats, e: Floats, at: Floats, h: float) -> None:
    """The energy ½ EI ∫ (dθ/ds)² ds. It leaves the moments on the angles at Gauss's points in ``at``."""
    share, lag, stiff = p[LAST] - p[FIRST], p[LAG], p[RIGIDITY] / h
    growth = share * (v[S + 1] - v[S]) / h
    angles = table(5, ANGLE_COUNT)
    angle, rate, moment, by_length, elastic = angles[0], angles[1], angles[2], angles[3], angles[4]
    tx, ty = math.cos(p[ANGLES] + x[TURN]), math.sin(p[ANGLES] + x[TURN])
    rate[0] = v[TURN]
    for g in range(P):
        ux, uy, spin = at[g, TX], at[g, TY], at[g, ACROSS] * at[g, PER]
        angle[g + 1] = angle[g] + _angle(tx * uy - ty * ux, tx * ux + ty * uy)
        rate[g + 1], tx, ty = spin - growth * angle[g + 1], ux, uy
    angle[N] = p[ANGLES + 1] - p[ANGLES] + x[TURN + 1] - x[TURN]  # Whole turns count, or an end could spin freely.
    rate[N] = v[TURN + 1] - growth * angle[N]
    stored = viscous = lengthwise = 0.0
    for k in range(ANGLE_COUNT):
        slow = 0.0
        for m in range(ANGLE_COUNT):
            elastic[k] += stiff * BENDING[k, m] * angle[m]
            slow += stiff * lag * BENDING[k, m] * rate[m]
        moment[k], by_length[k] = elastic[k] + slow, -(elastic[k] + slow) / h
        stored, viscous = stored + 0.5 * elastic[k] * angle[k], viscous + slow * rate[k]
        lengthwise -= (0.5 * elastic[k] + slow) * angle[k] / h
    r[TURN], r[TURN + 1] = moment[0], moment[N]
    r[S], r[S + 1] = r[S] - share * lengthwise, r[S + 1] + share * lengthwise
    e[1] += stored
    e[2] += viscous
    for g in range(P):
        at[g, MOMENT] = moment[g + 1]
    if not e[4]:
        return
    slope, bent = table(ANGLE_COUNT, S), table(ANGLE_COUNT, S)  # ∂angle/∂x, and BENDING times that
    for g in range(P):
        for j in range(N):
            slope[g + 1, 2 * j] = -B[g, j] * at[g, TY] * at[g, PER]
            slope[g + 1, 2 * j + 1] = B[g, j] * at[g, TX] * at[g, PER]
    for k in range(ANGLE_COUNT):
        for g in range(1, N):
            for i in range(S):
                bent[k, i] += stiff * BENDING[k, g] * slope[g, i]
    for i in range(S):
        for g in range(1, N):
            for j in range(S):
                K[i, j] += slope[g, i] * bent[g, j]
    for k in range(2):
        for i in range(S):
            K[i, TURN + k] = K[TURN + k, i] = bent[k * N, i]
        for m in range(2):
            K[TURN + k, TURN + m] = stiff * BENDING[k * N, m * N]
    for k in range(2 if p[SLIDES] else 0):
        sign = share if k else -share
        for i in range(S):
            for g in range(1, N):
                K[i, S + k] += sign * by_length[g] * slope[g, i]
            K[S + k, i] = K[i, S + k]
        for m in range(2):
            K[TURN + m, S + k] = K[S + k, TURN + m] = sign * by_length[m * N]
            K[S + m, S + k] = (share if m else -share) * sign * 2 * stored / (h * h)
    if lag:
        for i in range(len(x)):
            for j in range(len(x)):
                C[i, j] = lag * K[i, j]


@fp.inner
def _blurred(EA: float, floor: float, strain: float) -> tuple[float, float]:
    """A tension that nears EA ε when taut and ``floor`` (1 / |ε| - 1) when slack, and its slope.

    It is a barrier, as in an interior-point method: with it the energy is smooth and strictly convex.
    """
    root = math.sqrt(strain * strain + 4 * floor / EA)
    smooth = 0.5 * EA * (root + strain) if strain > 0 else 2 * floor / (root - strain)
    return max(smooth - 2 * floor / (math.sqrt(1 + 4 * floor / EA) + 1), 1e-9 * smooth), smooth / root


@fp.inner
def _stretch(p: Floats, x: Floats, v: Floats, r: Floats, K: Floats, C: Floats, e: Floats, h: float) -> None:
    """The tension EA (ε + lag dε/dt), which without bending stiffness is never negative."""
    share, EA, h0, per = p[LAST] - p[FIRST], p[STIFFNESS], p[LENGTH], 1.0 / h
    grown, growth, bends = share * (x[S + 1] - x[S]), share * (v[S + 1] - v[S]), len(x) > TURN
    at = table(P, 7)
    if p[BLUR]:
        EA = min(EA, p[FORCE] / p[BLUR])
    for g in range(P):
        (ux, uy), (vx, vy) = derivative(B, g, x), derivative(B, g, v)
        ax, ay, before = p[AT_GAUSS + 2 * g], p[AT_GAUSS + 2 * g + 1], p[STRAINS + g]
        dx, dy = ax + ux, ay + uy
        size = max(math.sqrt(dx * dx + dy * dy), 1e-30 * h)
        strain = size * per - 1.0
        if h > 0.5 * h0:  # The same, without cancellation.
            excess = h0 * h0 * before * (2.0 + before) + ux * (ax + dx) + uy * (ay + dy) - grown * (h0 + h)
            strain = excess * per / (size + h)
        at[g, PER] = 1.0 / size
        tx, ty = dx * at[g, PER], dy * at[g, PER]
        at[g, TX], at[g, TY], at[g, ALONG], at[g, ACROSS] = tx, ty, tx * vx + ty * vy, tx * vy - ty * vx
        at[g, STRAIN] = strain
    if bends:
        _bend(p, x, v, r, K, C, e, at, h)
    lengthwise = 0.0
    for g in range(P):
        w, tx, ty, turning = GAUSS_WEIGHTS[g], at[g, TX], at[g, TY], at[g, PER]
        ratio, strain = 1.0 + at[g, STRAIN], at[g, STRAIN] - x[THERMAL]
        rate = (at[g, ALONG] - ratio * growth) * per - v[THERMAL]
        elastic, tension, stiff = EA * strain, EA * (strain + p[LAG] * rate), EA
        if p[BLUR] and not bends:
            tension, stiff = _blurred(EA, p[FORCE] * p[BLUR], strain)
            elastic = tension
        elif not bends:
            stiff = EA if tension >= -1e-15 * EA else 0.0
            elastic, tension = max(elastic, 0.0), max(tension, 0.0)
        shear = at[g, MOMENT] * turning
        fx, fy = w * tension * tx - shear * ty, w * tension * ty + shear * tx
        for j in range(N):
            r[2 * j] += B[g, j] * fx
            r[2 * j + 1] += B[g, j] * fy
        lengthwise += w * (0.5 * elastic * strain - tension * ratio)
        r[THERMAL] -= w * h * tension
        e[1] += 0.5 * w * h * elastic * strain
        e[2] += w * h * (tension - elastic) * rate
        if not e[4]:
            continue
        viscous = w * stiff * p[LAG] * per
        along, skew = w * stiff * per - viscous * growth * per, viscous * at[g, ACROSS] * turning
        kx, ky = along * tx - skew * ty, along * ty + skew * tx  # w ∂T/∂(dr/dξ)
        across, twist = w * tension * turning, shear * turning
        double, mixed = 2 * twist * tx * ty, twist * (ty * ty - tx * tx) - across * tx * ty
        xx, yy = tx * kx + across * ty * ty + double, ty * ky + across * tx * tx - double
        _spread(g, xx, tx * ky + mixed, ty * kx + mixed, yy, K)
        if viscous:
            _spread(g, viscous * tx * tx, viscous * tx * ty, viscous * tx * ty, viscous * ty * ty, C)
        if p[SLIDES]:
            kh = -w * stiff * ratio * per - viscous * (at[g, ALONG] - 2 * ratio * growth) * per  # w ∂T/∂h
            extra = w * (elastic - tension) * per
            ox, oy = extra * tx - ratio * kx, extra * ty - ratio * ky
            _spread_length(g, share, kh * tx, kh * ty, ox, oy, -ratio * (kh + extra), K)
            if viscous:
                cx, cy = -viscous * ratio * tx, -viscous * ratio * ty
                _spread_length(g, share, cx, cy, cx, cy, viscous * ratio * ratio, C)
    r[S], r[S + 1] = r[S] - share * lengthwise, r[S + 1] + share * lengthwise


@fp.inner
def _convect(p: Floats, x: Floats, v: Floats, a: Floats, r: Floats, K: Floats, C: Floats, M: Floats, e: Floats) -> None:
    """What sliding adds to Lagrange's equations for ½ ρ ∫ z² ds, where z = ṙ - u ∂r/∂s is the material's velocity."""
    share = p[LAST] - p[FIRST]
    h, growth = p[LENGTH] + share * (x[S + 1] - x[S]), share * (v[S + 1] - v[S])
    per = 1.0 / h
    for i in range(N):
        m, f = p[DENSITY] * NODE_WEIGHTS[i], p[FIRST] + share * NODES[i]
        u, b = v[S] + (v[S + 1] - v[S]) * f, a[S] + (a[S + 1] - a[S]) * f
        moved, rates = derivative(D, i, x), derivative(D, i, v)
        for c in range(2):
            row, q_rate = 2 * i + c, rates[c]
            q, speed = p[AT_NODES + row] + moved[c], v[row]
            g = q * per
            g_rate, z = (q_rate - growth * g) * per, speed - u * g
            z_rate = a[row] - b * g - u * g_rate
            r[row] += m * (growth * speed - b * q - u * q_rate)
            for j in range(N):
                r[2 * j + c] += m * u * z * D[i, j]
            carried, energy = m * (z_rate * q + z * q_rate), 0.5 * m * z * (speed + u * g)
            r[S] += share * energy - (1 - f) * carried
            r[S + 1] -= share * energy + f * carried
            e[0] += 0.5 * m * h * (z * z - speed * speed)
            if not e[4]:
                continue
            C[row, row] += m * growth
            for j in range(N):
                C[row, 2 * j + c] -= m * u * D[i, j]
                C[2 * j + c, row] += m * u * D[i, j]
                K[row, 2 * j + c] -= m * b * D[i, j]
                for k in range(N):
                    K[2 * j + c, 2 * k + c] -= m * u * u * per * D[i, j] * D[i, k]
            by_q, by_h = z_rate + (u * growth * per - b) * g - u * q_rate * per, b * g + u * (g_rate - growth * g * per)
            for k in range(2):
                own, sign = (f, share) if k else (1 - f, -share)
                M[row, S + k] = M[S + k, row] = -m * own * q
                C[row, S + k] += m * (sign * speed - own * q_rate)
                C[S + k, row] -= m * (sign * speed + own * q_rate)
                K[row, S + k] += m * sign * a[row]
                for j in range(N):
                    C[2 * j + c, S + k] += m * D[i, j] * own * (z - u * g)
                    C[S + k, 2 * j + c] -= m * D[i, j] * own * (z - u * g)
                    K[2 * j + c, S + k] += m * D[i, j] * sign * u * u * g * per
                    K[S + k, 2 * j + c] += m * D[i, j] * (sign * u * u * g * per - own * by_q)
                for n in range(2):
                    other, way = (f, share) if n else (1 - f, -share)
                    M[S + k, S + n] += m * own * other * q * g
                    C[S + k, S + n] += (
                        m * g * (own * other * (h * g_rate + q_rate) + u * g * (sign * other - own * way))
                    )
                    K[S + k, S + n] -= m * way * g * (own * (by_h + u * q_rate * per) + sign * u * u * g * per)


@fp.inner
def _drag(p: Floats, x: Floats, v: Floats, r: Floats, C: Floats, e: Floats, h: float) -> None:
    """Air resists with c |zₙ| zₙ per length, where zₙ is the velocity across the cable."""
    for i in range(N):
        ux, uy = derivative(D, i, x)
        tx, ty = p[AT_NODES + 2 * i] + ux, p[AT_NODES + 2 * i + 1] + uy
        per = 1.0 / max(math.sqrt(tx * tx + ty * ty), 1e-30 * h)
        normal = -ty * per, tx * per
        speed = normal[0] * v[2 * i] + normal[1] * v[2 * i + 1]
        viscous = p[DRAG] * NODE_WEIGHTS[i] * h * abs(speed)
        e[2] += viscous * speed * speed
        for c in range(2):
            r[2 * i + c] += viscous * speed * normal[c]
            for k in range(2 if e[4] else 0):
                C[2 * i + c, 2 * i + k] += 2 * viscous * normal[c] * normal[k]


@fp.law
def element(p: Floats, x: Floats, v: Floats, a: Floats, r: Floats, K: Floats, C: Floats, M: Floats, e: Floats) -> None:
    """Stretching, bending, weight, inertia and drag. An element with no length left gives NaN, so the step is cut."""
    share = p[LAST] - p[FIRST]
    h = p[LENGTH] + share * (x[S + 1] - x[S])
    if not h > 0.0:
        h = math.nan
    _stretch(p, x, v, r, K, C, e, h)
    rise = 0.0
    for i in range(N):
        mass = p[DENSITY] * NODE_WEIGHTS[i] * h
        for c in range(2):
            row, weight = 2 * i + c, p[WEIGHT + c] * NODE_WEIGHTS[i]
            r[row] += mass * a[row] - weight * h
            rise -= weight * x[row]
            e[0] += 0.5 * mass * v[row] * v[row]
            M[row, row] = mass
            for k in range(2 if e[4] and p[SLIDES] else 0):
                K[row, S + k] -= (share if k else -share) * weight
                K[S + k, row] -= (share if k else -share) * weight
    r[S], r[S + 1] = r[S] - share * (p[HEIGHT] + rise), r[S + 1] + share * (p[HEIGHT] + rise)
    e[1] += h * rise + share * (x[S + 1] - x[S]) * p[HEIGHT] - p[DATUM]
    if p[SLIDES]:
        _convect(p, x, v, a, r, K, C, M, e)
    if p[DRAG]:
        _drag(p, x, v, r, C, e, h)
