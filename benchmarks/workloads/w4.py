"""W4: ten modes of a cantilever of 10,000 elements. And twenty exact modes of a beam under many bodies."""

import numpy as np
from scipy.optimize import brentq
from timing import best_time

import femstring as fs

ELEMENTS, COUNT = 10_000, 10
LENGTH, EI, DENSITY = 1.0, 1.0, 1.0
TURNS = 3


def exact():
    roots = [
        brentq(lambda x: np.cos(x) + 1 / np.cosh(x), x - 1, x + 1, xtol=1e-15) for x in np.pi * np.arange(0.5, COUNT)
    ]
    return np.array(roots) ** 2 * np.sqrt(EI / DENSITY) / LENGTH**2


def femstring():
    system = fs.System(gravity=0)
    beam = system.add(fs.Beam((0, 0), (LENGTH, 0), EI=EI, mass_per_length=DENSITY, elements=ELEMENTS))
    system.add(fs.Clamp(beam.start))
    return fs.modes(system, count=COUNT).omega


def opensees():
    """Its axial freedoms are fixed, so that it has our unknowns, and its nodes are already in the best order."""
    import openseespy.opensees as ops

    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    for node in range(ELEMENTS + 1):
        ops.node(node, LENGTH * node / ELEMENTS, 0.0)
    ops.fix(0, 1, 1, 1)
    ops.geomTransf("Linear", 1)
    for i in range(ELEMENTS):  # A stiff axis is far quicker to build than 10,000 supports.
        ops.element("elasticBeamColumn", i, i, i + 1, 1e9, EI, 1.0, 1, "-mass", DENSITY, "-cMass")
    ops.numberer("Plain")
    return np.sqrt(np.abs(ops.eigen("-genBandArpack", COUNT)))


def scikit_fem():
    import skfem
    from scipy.sparse.linalg import eigsh
    from skfem.helpers import dd, ddot

    basis = skfem.Basis(skfem.MeshLine(np.linspace(0, LENGTH, ELEMENTS + 1)), skfem.ElementLineHermite())
    stiffness = skfem.BilinearForm(lambda u, v, _: EI * ddot(dd(u), dd(v))).assemble(basis)
    mass = skfem.BilinearForm(lambda u, v, _: DENSITY * u * v).assemble(basis)
    stiffness, mass = skfem.condense(stiffness, mass, D=basis.get_dofs(lambda x: x[0] == 0), expand=False)
    return np.sort(np.sqrt(np.abs(eigsh(stiffness, COUNT, mass, sigma=0)[0])))


def bodies_on_a_span(count):
    """Unlike bodies, each on two springs."""
    system, random, pitch = fs.System(gravity=0), np.random.default_rng(1), 10 / count
    beam = system.add(fs.Beam((0, 0), (10, 0), EI=2e7, mass_per_length=100))
    system.add(fs.Pin(beam.start))
    system.add(fs.Pin(beam.end))
    for x in (np.arange(count) + 0.5) * pitch:
        mass = random.uniform(5, 20)
        body = system.add(fs.RigidBody(mass=mass, inertia=mass * pitch**2 / 8, position=(x, 1), free=("y", "rotation")))
        for arm in (-0.3 * pitch, 0.3 * pitch):
            system.add(
                fs.Spring(body.at(arm, 0), beam.at(x + arm), stiffness=random.uniform(1e4, 1e6), direction=(0, 1))
            )
    return system


def rows():
    contenders = ("femstring", femstring, None), ("OpenSeesPy", opensees, None), ("scikit-fem", scikit_fem, 1.5)
    for name, solve, target in contenders:
        seconds, omega = best_time(solve)
        yield "W4: ten modes of 10,000 elements", name, seconds, float(abs(omega / exact() - 1).max()), target


def figures():
    yield "W4: the error of the worst frequency", f"{abs(femstring() / exact() - 1).max():.0e}", "under 1e-9"
    few, many = (best_time(lambda n=n: fs.exact_modes(bodies_on_a_span(n), count=20))[0] for n in (100, 1000))
    yield "20 exact modes of a span with 100 bodies", f"{few:.2f} s", "under 0.5 s"
    yield "The same with ten times the bodies", f"{many / few:.1f}×", "about 10× at most"
