"""A trolley crosses a flexible girder while it hoists a swinging load on a 4:1 tackle."""

import matplotlib.pyplot as plt
import numpy as np

import femstring as fs

system = fs.System()
girder = system.add(fs.Beam((0, 0), (20, 0), EI=1.2e9, mass_per_length=350, damping_ratio=0.02, elements=20))
system.add(fs.Pin(girder.start))
system.add(fs.Roller(girder.end))
travel = fs.Travel(start=3, acceleration=0.4, final_speed=1.2)
trolley = system.add(fs.MovingMass(girder, mass=1500, travel=travel, name="trolley"))
load = system.add(fs.PointMass(mass=10_000, position=(3, -8), name="load"))

# The winch, on the trolley, eases up to a line speed of 1.2 m/s.
path = [trolley, load, trolley, load, trolley]
rope = system.add(fs.Cord(path, EA=3e7, damping=2e3, payout=lambda t: -1.2 * (t + np.expm1(-2 * t) / 2), name="rope"))

result = fs.transient(system, duration=12, step=2e-3, initial="static")
x, y = (result.position(load) - result.position(trolley)).T
energy = result.energy()
print(f"The load rises {result.displacement(load, since='start')[-1, 1]:.2f} m.")
print(f"The greatest line pull is {result.tension(rope).max() / 1e3:.2f} kN.")
print(f"The energy balances to {abs(energy.balance).max() / energy.work.max():.1e} of the work done.")

figure, (swing, pull, sag) = plt.subplots(3, sharex=True, figsize=(8, 6), layout="constrained")
swing.plot(result.time, np.degrees(np.arctan2(x, -y)))
pull.plot(result.time, result.tension(rope)[:, 0] / 1e3)
sag.plot(result.time, result.displacement(trolley)[:, 1] * 1e3)
swing.set(ylabel="swing [°]", title="An overhead crane")
pull.set(ylabel="line pull [kN]")
sag.set(ylabel="trolley's height [mm]", xlabel="time [s]")
figure.savefig("overhead_crane.png")
