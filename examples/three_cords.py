"""Three cords in cascade: each hauls on the pulley that the next runs over. B falls at 0.3 m/s."""

import femstring as fs

system = fs.System()
places = {"A": (0.8, 1.0), "B": (-0.2, 3.5), "link": (0.2, 4.0), "block": (0.5, 2.5)}
a, b, link, block = (system.add(fs.PointMass(mass=1, position=at, free=("y",), name=n)) for n, at in places.items())
lower = system.add(fs.Cord([(0.2, 0), fs.Pulley(block, radius=0.3), a], name="lower"))
middle = system.add(fs.Cord([block, fs.Pulley(link, radius=0.3), (-0.1, 0)], name="middle"))
upper = system.add(fs.Cord([link, fs.Pulley((0, 5), radius=0.2), b], name="upper"))

print(fs.cord_equations(system, level="length", unknowns="runs"))
result = fs.kinematics(system, velocity={b: (0, -0.3)})
print("S_1 to S_6 change at", *(result.run_rates(cord) for cord in (lower, middle, upper)), "m/s")
print("A rises at", result.velocity(a)[1], "m/s")
fs.cord_graph(system).plot()[0].figure.savefig("three_cords.png")
