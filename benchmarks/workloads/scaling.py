"""How cost grows with unknowns, steps, riders and bodies."""

import subprocess
import sys
from pathlib import Path

from timing import best_time

import femstring as fs


def track(elements, riders=0, bodies=0):
    """A rail on a foundation, with elements of 0.5 m. Its weight is released, so that all of it moves."""
    system, length = fs.System(), elements / 2
    options = {"EI": 6e6, "mass_per_length": 60, "foundation": 4e7, "elements": elements}
    rail = system.add(fs.Beam((0, 0), (length, 0), **options))
    system.add(fs.Pin(rail.start))
    system.add(fs.Roller(rail.end))
    system.add(fs.MovingForce(rail, force=(0, -1e5), travel=fs.Travel(speed=10)))
    for i in range(riders):
        system.add(fs.MovingMass(rail, mass=500, travel=fs.Travel(start=length / 2 * i / riders, speed=10)))
    for i in range(bodies):
        place = length * (i + 0.5) / bodies
        body = system.add(fs.PointMass(mass=50, position=(place, 1), free=("y",)))
        system.add(fs.Spring(body, rail.at(place), stiffness=1e5, direction=(0, 1), preload=-50 * 9.81))
    return system, rail.at(1)


def run(steps, *arguments, **options):
    system, point = track(*arguments, **options)
    return fs.transient(system, duration=steps * 1e-4, step=1e-4, initial="built", record=[point]).unknowns


def bytes_per_unknown():
    """The growth of a fresh process's peak memory."""
    program = "from workloads.scaling import *; print(peak_growth())"
    folder = Path(__file__).parents[1]
    return float(subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, capture_output=True).stdout)


def peak_bytes():
    """Of this process alone. What `resource` gives is at least that of the process which started it."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def peak_growth():
    run(1, 10)
    idle, count = peak_bytes(), run(5, 500_000)
    return (peak_bytes() - idle) / count


def figures():
    """Each as (what, measured, target)."""
    for elements in (500, 5_000, 50_000, 500_000):
        steps = max(20_000_000 // elements, 200)
        (short, unknowns), (long, _) = (best_time(lambda n=n, e=elements: run(n, e), 2) for n in (10, 10 + steps))
        yield (
            f"Time per unknown and step, {unknowns:,} unknowns",
            f"{(long - short) / steps / unknowns * 1e9:.0f} ns",
            "within 2×",
        )
    yield "Memory per unknown, 1,000,000 unknowns", f"{bytes_per_unknown():.0f} B", "under 1 kB"
    for what, few, many in (
        ("steps", lambda: run(2000, 500), lambda: run(20_000, 500)),
        ("riders (20 to 200)", lambda: run(2000, 500, riders=20), lambda: run(2000, 500, riders=200)),
        ("bodies (100 to 1,000)", lambda: run(2000, 500, bodies=100), lambda: run(2000, 500, bodies=1000)),
    ):
        yield f"Cost of ten times the {what}", f"{best_time(many)[0] / best_time(few)[0]:.1f}×", "about 10× at most"
