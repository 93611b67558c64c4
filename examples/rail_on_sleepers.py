"""A coach runs on a rail, on pads, sleepers and ballast, from an embankment over a 15 m deck."""

import numpy as np
from matplotlib import pyplot

import femstring as fs

UP = (0, 1)
system = fs.System()
deck = system.add(
    fs.Beam((0, 0), (15, 0), EI=7.7e9, mass_per_length=15e3, damping_ratio=0.02, self_weight=False, name="deck")
)
system.add(fs.Pin(deck.start))
system.add(fs.Roller(deck.end))
rail = system.add(fs.Beam((-24, 1), (42, 1), EI=1.28e7, mass_per_length=120, elements=220, name="rail"))
system.add(fs.Pin(rail.start))
system.add(fs.Roller(rail.end))
for x in np.arange(-23.4, 42, 0.6).round(1):
    sleeper = system.add(fs.PointMass(mass=290, position=(x, 0.5), free=("y",)))
    below = deck.at(x) if 0 <= x <= 15 else (x, 0)
    system.add(fs.Spring(rail.at(x + 24), sleeper, stiffness=2e8, damping=5e4, direction=UP))
    system.add(fs.Spring(sleeper, below, stiffness=1.6e8, damping=1.2e5, direction=UP))

coach = system.add(
    fs.Coach(
        rail,
        travel=fs.Travel(start=12, speed=70),
        mass=40e3,
        inertia=1.9e6,
        bogie_spacing=17.5,
        stiffness=8e5,
        damping=6e4,
        bogie_mass=2600,
        bogie_inertia=1500,
        wheelbase=2.5,
        primary_stiffness=1.6e6,
        primary_damping=2e4,
        wheel_mass=1500,
        contact_stiffness=2.8e9,
        roughness=fs.Profile("german-low", seed=1),
        name="coach",
    )
)
result = fs.transient(system, duration=0.6, step=2e-4, initial="static", every=2)

print(f"Deck acceleration: {abs(result.acceleration(deck.at(7.5))[:, 1]).max():.2f} m/s²")
print(f"Coach acceleration: {abs(result.acceleration(coach)[:, 1]).max():.3f} m/s²")
figure, (upper, lower) = pyplot.subplots(2, sharex=True, figsize=(8, 6), layout="constrained")
result.plot(rail.at(31.5), deck.at(7.5), since="start", ax=upper)
result.plot(coach.contacts[0], quantity="force", component="y", ax=lower)
figure.savefig("rail_on_sleepers.png")
