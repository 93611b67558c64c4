"""How a sweep scales: two cores against one, by the clock, and the memory that 100,000 cases take."""

import os
import subprocess
import sys

CORES = """
import time
import femstring as fs

def crossing(speed):
    system = fs.System()
    deck = system.add(fs.Beam((0, 0), (25, 0), EI=8.323e9, mass_per_length=2303, elements=100, self_weight=False))
    system.add(fs.Pin(deck.start))
    system.add(fs.Roller(deck.end))
    system.add(fs.SprungMass(deck, mass=5750, stiffness=1.595e6, travel=fs.Travel(speed=speed)))
    result = fs.transient(system, duration=25 / speed, step=25 / speed / 10_000, record=[deck.at(12.5)])
    return {"sag": -result.displacement(deck.at(12.5))[:, 1].min()}

fs.sweep(crossing, over={"speed": range(10, 18)})
began = time.perf_counter()
fs.sweep(crossing, over={"speed": [20 + k / 10 for k in range(100)]})
print(time.perf_counter() - began)
"""

MEMORY = """
import tempfile
import numpy as np
import psutil
import femstring as fs

with tempfile.TemporaryDirectory() as folder:
    over = {"a": range(100), "b": range(1000)}
    found = fs.sweep(lambda a, b: {"peak": a * b, "envelope": np.full(20, a + b)}, over=over, store=folder)
assert found.peak[-1, -1] == 99 * 999
peaks = [open(f"/proc/{p.pid}/status").read() for p in [psutil.Process(), *psutil.Process().children()]]
print(sum(int(text.split("VmHWM:")[1].split()[0]) for text in peaks) / 1000)
"""


def run(program, cores):
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": str(cores)}
    return float(
        subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True).stdout
    )


def figures():
    yield "A sweep of 100 crossings on two cores against one", f"{run(CORES, 1) / run(CORES, 2):.2f}×", "1.7×"
    yield "Memory of a stored sweep of 100,000 cases, in all its processes", f"{run(MEMORY, 2):.0f} MB", "under 500 MB"
