"""A rigid body on two springs, on a cantilever and on a beam clamped at both ends: five modes, found three ways.

The layout is that of the first example in "A generalized mathematical model for a class of mechanical systems with
lumped and distributed parameters". Our copy lacks its numbers, so the tables compare our three methods with each other.
"""

import numpy as np
from matplotlib import pyplot

import femstring as fs


def mounted(left, clamped_at_both_ends):
    """A steel bar, 1 m long and 50 mm across, with the body's springs at ``left`` and 0.2 m further on."""
    system = fs.System(gravity=0)
    beam = system.add(fs.Beam((0, 0), (1, 0), EI=206.9e9 * 3.06796e-7, mass_per_length=15.3875, elements=20))
    system.add(fs.Clamp(beam.start))
    if clamped_at_both_ends:
        system.add(fs.Clamp(beam.end))
    body = fs.RigidBody(mass=1.53875, inertia=1.53875, position=(left + 0.06667, 0.2), free=("y", "rotation"))
    system.add(body)
    system.add(fs.Spring(body.at(-0.06667, 0), beam.at(left), stiffness=6.34761e6, direction=(0, 1)))
    system.add(fs.Spring(body.at(0.13333, 0), beam.at(left + 0.2), stiffness=6.34761e6, direction=(0, 1)))
    return system, [body, *map(beam.at, np.linspace(0, 1, 21))]


figure, grid = pyplot.subplots(5, 2, figsize=(9, 10), layout="constrained")
cases = {"Clamped-free": mounted(0.8, False), "Clamped-clamped": mounted(0.2, True)}
for (title, (system, points)), column in zip(cases.items(), grid.T, strict=True):
    green, exact, mesh = (solve(system, count=5) for solve in (fs.green_modes, fs.exact_modes, fs.modes))
    mac = fs.compare(mesh, exact, points=points).mac
    print(f"\n{title}: ω in rad/s\nmode  Green's functions   dynamic stiffness   20 elements        MAC")
    for i, ax in enumerate(column):
        print(f"{i + 1:4} {green.omega[i]:18.6f} {exact.omega[i]:19.6f} {mesh.omega[i]:13.6f} {mac[i]:10.7f}")
        green.plot(mode=i + 1, ax=ax)
figure.savefig("body_on_two_springs.png")
