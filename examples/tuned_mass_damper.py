"""A tuned mass damper of 2 % of the modal mass, under a span that a train of 18 m coaches brings to resonance."""

import numpy as np
from matplotlib import pyplot

import femstring as fs

system = fs.System()
deck = system.add(fs.Beam((0, 0), (30, 0), EI=1e11, mass_per_length=15e3, name="deck"))
system.add(fs.Pin(deck.start))
system.add(fs.Roller(deck.end))

check = {"trains": ["A1"], "speeds": np.linspace(50, 90, 161), "points": [15], "modal_damping": 0.01}
bare = fs.train_sweep(system, deck, **check)

ratio = 0.02
mass, omega = ratio * 15e3 * 30 / 2, 2 * np.pi * bare.hertz[0] / (1 + ratio)
damping = 2 * mass * omega * np.sqrt(3 * ratio / (8 * (1 + ratio)))
damper = system.add(fs.PointMass(mass=mass, position=(15, -1), free=("y",), name="damper"))
system.add(fs.Spring(damper, deck.at(15), stiffness=mass * omega**2, damping=damping, direction=(0, 1)))
damped = fs.train_sweep(system, deck, **check)

ax = pyplot.figure(layout="constrained").add_subplot(xlabel="speed (m/s)", ylabel="peak midspan acceleration (m/s²)")
for label, peaks in {"bare": bare, "with the damper": damped}.items():
    print(f"{label}: {peaks.governing_acceleration:.2f} m/s² at {peaks.governing_speed:.1f} m/s")
    ax.plot(peaks.speed, peaks.acceleration.squeeze(), label=label)
ax.legend()
ax.figure.savefig("tuned_mass_damper.png")
