"""B hangs on four falls of one cord. How must A, on its free end, move for B to fall at 0.3 m/s?"""

import femstring as fs

system = fs.System()
a = system.add(fs.PointMass(mass=1, position=(-0.15, -1.8), free=("y",), name="A"))
b = system.add(fs.RigidBody(mass=1, inertia=0, position=(0.6, -1.2), free=("y",), name="B"))
sheaves = [fs.Pulley(point, radius=0.15) for point in [(0, 0), b.at(-0.3, 0), (0.6, 0), b.at(0.3, 0)]]
system.add(fs.Cord([a, *sheaves, (1.05, 0)], name="cord"))

print(fs.cord_equations(system))  # v_A + 4 v_B = 0
print("A rises at", fs.kinematics(system, velocity={b: (0, -0.3)}).velocity(a)[1], "m/s")
fs.cord_graph(system).plot()[0].figure.savefig("four_pulleys.png")
