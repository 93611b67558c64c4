"""A cord runs from A over a fixed pulley, under a pulley on B, and up to the ceiling. A is pulled down at 0.3 m/s."""

import femstring as fs

system = fs.System()
a = system.add(fs.PointMass(mass=1, position=(-0.2, -1.5), free=("y",), name="A"))
b = system.add(fs.PointMass(mass=1, position=(0.4, -1.0), free=("y",), name="B"))
system.add(fs.Cord([a, fs.Pulley((0, 0), radius=0.2), fs.Pulley(b, radius=0.2), (0.6, 0)], name="cord"))

print(fs.cord_equations(system))  # v_A + 2 v_B = 0
print("B rises at", fs.kinematics(system, velocity={a: (0, -0.3)}).velocity(b)[1], "m/s")
fs.cord_graph(system).plot()[0].figure.savefig("two_pulleys.png")
