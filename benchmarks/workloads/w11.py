"""W11: a space frame of 9 × 9 columns and 20 storeys, with one element to each of its 4,500 members.

Its ten lowest modes, and 1,000 steps of its sway under a force at a corner of the roof.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from opensees_span import choose_newmark
from timing import best_time

import femstring as fs

COLUMNS, STOREYS = 9, 20
SPACING = np.array([6.0, 5.0, 3.5])
E, G, AREA, SECOND_MOMENT, J, DENSITY = 3e10, 1.25e10, 0.25, 0.005, 0.009, 625.0
FORCE, STEP, STEPS, COUNT = 1e5, 0.005, 1000, 10
CORNER = (0, 0, STOREYS)
JOINTS = [(i, j, k) for k in range(STOREYS + 1) for j in range(COLUMNS) for i in range(COLUMNS)]

# Both were computed by a separate assembly in SciPy: with three elements to a member, and with this mesh and step.
# Its stretch and twist are linear on an element, as OpenSeesPy's are. Ours are quadratic, so our sway is not quite its.
HERTZ = [
    0.50551711,
    0.52820255,
    0.55191935,
    1.52716285,
    1.59625099,
    1.66201651,
    1.94652569,
    2.44527734,
    2.60226345,
    2.6840613,
]
SWAY = [0.00276832245948, -0.0011469090202]  # the greatest and the last


def members():
    """The two joints of each column and beam."""
    for i, j, k in JOINTS:
        for other in ((i - 1, j, k), (i, j - 1, k), (i, j, k - 1)):
            if k and min(other) >= 0:
                yield other, (i, j, k)


def frame():
    system = fs.System(dimensions=3, gravity=0)
    section = {"EI": E * SECOND_MOMENT, "GJ": G * J, "EA": E * AREA, "polar_inertia": DENSITY * J / AREA}
    places = {joint: tuple((SPACING * joint).tolist()) for joint in JOINTS}
    points = {}
    for pair in members():
        beam = system.add(fs.Beam(places[pair[0]], places[pair[1]], mass_per_length=DENSITY, elements=1, **section))
        for joint, end in zip(pair, (beam.start, beam.end), strict=True):
            if joint in points:
                system.add(fs.Weld(points[joint], end))
            points.setdefault(joint, end)
    for joint in JOINTS[: COLUMNS**2]:
        system.add(fs.Clamp(points[joint]))
    return system, points[CORNER]


def modes():
    return fs.modes(frame()[0], count=COUNT).hertz


def transient():
    system, corner = frame()
    system.add(fs.Force(corner, force=(FORCE, 0, 0), history=fs.Sine(amplitude=1, hertz=1)))
    run = fs.transient(system, duration=STEPS * STEP, step=STEP, spectral_radius=1, record=[corner])
    sway = run.displacement(corner)[:, 0]
    return np.array([abs(sway).max(), sway[-1]])


def opensees(is_transient):
    """Members share their end nodes. The banded solver, factored once, is its quickest here."""
    import openseespy.opensees as ops

    ops.wipe()
    ops.model("basic", "-ndm", 3, "-ndf", 6)
    ops.geomTransf("Linear", 1, 1.0, 1.0, 1.0)
    tags = {joint: tag for tag, joint in enumerate(JOINTS)}
    for joint, tag in tags.items():
        ops.node(tag, *(SPACING * joint).tolist())
        if not joint[2]:
            ops.fix(tag, *[1] * 6)
    section = AREA, E, G, J, SECOND_MOMENT, SECOND_MOMENT, 1, "-mass", DENSITY, "-cMass"
    for number, (start, end) in enumerate(members()):
        ops.element("elasticBeamColumn", number, tags[start], tags[end], *section)
    ops.timeSeries("Trig", 1, 0.0, 2 * STEPS * STEP, 1.0)
    ops.pattern("Plain", 1, 1)
    ops.load(tags[CORNER], FORCE, *[0.0] * 5)
    choose_newmark(ops)
    if not is_transient:
        return np.sqrt(ops.eigen(COUNT)) / (2 * np.pi)
    sway = []
    for _ in range(STEPS):
        ops.analyze(1, STEP)
        sway.append(ops.nodeDisp(tags[CORNER], 1))
    return np.array([np.abs(sway).max(), sway[-1]])


def rows():
    for title, ours, is_transient, reference in (
        ("ten modes", modes, False, HERTZ),
        ("1,000 steps", transient, True, SWAY),
    ):
        for contender, solve, target in (("femstring", ours, None), ("OpenSeesPy", partial(opensees, is_transient), 5)):
            seconds, found = best_time(solve)
            yield (
                f"W11: a space frame of 4,500 members, {title}",
                contender,
                seconds,
                abs(found / reference - 1).max(),
                target,
            )


def figures():
    """Each in a process of its own, which says how large it grew."""
    for title, name in (("ten modes", "modes"), ("1,000 steps", "transient")):
        program = f"from workloads import scaling, w11; w11.{name}(); print(scaling.peak_bytes())"
        peak = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[1])
        yield f"W11: the memory of {title}", f"{int(peak) / 1e9:.2f} GB", "under 1 GB"
