"""A rider hangs under a trolley on a 100 m zip line, and is stopped by a brake and a buffer."""

import femstring as fs

system = fs.System()
rope = system.add(fs.Cable((0, 0), (100, -8), mass_per_length=0.6, EA=8e6, sag=1.2, damping_time=1e-3, name="rope"))
system.add(fs.Pin(rope.start, name="top"))
system.add(fs.Pin(rope.end, name="bottom"))
trolley = system.add(fs.Trolley(rope, mass=3, start=2, friction=0.02, drag=0.3, name="trolley"))
system.add(fs.Brake(trolley, between=(80, 95), damping=15))
system.add(fs.EndStop(trolley, at=95, stiffness=600, damping=150))
rider = system.add(fs.PointMass(mass=80, position=(2, -1.5), name="rider"))
system.add(fs.Link(trolley, rider))

loaded = fs.static(system, hold=[trolley])  # The rope takes the rider's weight before the release.
result = fs.transient(system, duration=16, step=0.01, initial=loaded)

ground = fs.Table([0, 15, 55, 85, 100], [-3.5, -9, -16, -13, -11.5])
ride = fs.ride(result, trolley, ground=ground, load=rider, below=0.8)
print(ride)
ride.plot().figure.savefig("zip_line.png")
