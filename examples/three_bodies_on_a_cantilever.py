"""Three rigid bodies, each on two springs, on a cantilever: the frequency determinant, and five modes.

The layout is that of the second example in "A generalized mathematical model for a class of mechanical systems with
lumped and distributed parameters". Our copy lacks its numbers, so the tables compare our three methods with each other.
"""

import numpy as np
from matplotlib import pyplot

import femstring as fs

system = fs.System(gravity=0)
beam = system.add(fs.Beam((0, 0), (1, 0), EI=206.9e9 * 3.06796e-7, mass_per_length=15.3875, elements=20))
system.add(fs.Clamp(beam.start))
bodies = []
for left, mass in ((0.1, 1.53875), (0.4, 3.0775), (0.8, 4.61625)):
    body = system.add(fs.RigidBody(mass=mass, inertia=mass, position=(left + 0.06667, 0.2), free=("y", "rotation")))
    system.add(fs.Spring(body.at(-0.06667, 0), beam.at(left), stiffness=6.34761e6, direction=(0, 1)))
    system.add(fs.Spring(body.at(0.13333, 0), beam.at(left + 0.2), stiffness=6.34761e6, direction=(0, 1)))
    bodies.append(body)

green, exact, mesh = (solve(system, count=5) for solve in (fs.green_modes, fs.exact_modes, fs.modes))
points = [*bodies, *map(beam.at, np.linspace(0, 1, 21))]
print(exact, fs.compare(green, exact, points=points), fs.compare(mesh, exact, points=points), sep="\n\n")

figure, grid = pyplot.subplots(3, 2, figsize=(10, 8), layout="constrained")
green.plot_determinant(ax=grid[0, 0])
for number, ax in enumerate(grid.flat[1:], 1):
    green.plot(mode=number, ax=ax)
figure.savefig("three_bodies_on_a_cantilever.png")
