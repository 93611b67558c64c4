"""A two-axle truck comes along a rough road and crosses a continuous deck of two spans."""

from matplotlib import pyplot

import femstring as fs

system = fs.System()
section = {"EI": 1.2e10, "mass_per_length": 7000, "damping_ratio": 0.02, "self_weight": False}
left = system.add(fs.Beam((0, 0), (20, 0), name="left", **section))
right = system.add(fs.Beam((20, 0), (45, 0), name="right", **section))
system.add(fs.Weld(left.end, right.start))
system.add(fs.Pin(left.start))
system.add(fs.Roller(left.end))
system.add(fs.Roller(right.end))
deck = fs.Route([left, right], name="deck")

truck = system.add(
    fs.HalfCar(
        deck,
        travel=fs.Travel(start=-30, speed=22),  # The run-up lets the road set it bouncing.
        mass=16e3,
        inertia=6e4,
        wheelbase=5,
        centre=3,
        stiffness=(8e5, 1.5e6),
        damping=(1e4, 2e4),
        wheel_mass=(700, 1100),
        contact_stiffness=(1.8e6, 3.5e6),
        roughness=fs.Profile("iso-B", seed=1),
        lift_off=True,
        name="truck",
    )
)
result = fs.transient(system, duration=4, step=1e-3)

print(f"Greatest sag of the long span: {-1e3 * result.displacement(deck.at(33))[:, 1].min():.2f} mm")
print(f"Greatest moment over the pier: {result.moment(deck.at(20)).min() / 1e3:.0f} kN·m")
figure, (upper, lower) = pyplot.subplots(2, sharex=True, figsize=(8, 6), layout="constrained")
result.plot(deck.at(9), deck.at(33), ax=upper)
result.plot(*truck.contacts, quantity="force", component="y", ax=lower)
figure.savefig("truck_on_rough_bridge.png")
