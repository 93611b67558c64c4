"""Loads on beams, with the default mesh and step."""

import math
from pathlib import Path

import numpy as np
from reference_values import CASES

import femstring as fs


def crossed(rider, speed, **options):
    system = fs.System(gravity=1)
    beam = system.add(fs.Beam((0, 0), (1, 0), EI=1, mass_per_length=1, self_weight=False))
    system.add(fs.Pin(beam.start))
    system.add(fs.Roller(beam.end))
    system.add(rider(beam, travel=fs.Travel(speed=speed), **options))
    result = fs.transient(system, duration=1 / speed)
    return -48 * result.displacement(beam.at(0.5))[:, 1].min(), 4 * result.moment(beam.at(0.5)).max()


def moving_force():
    for row in CASES["olsson-moving-force"]["values"]["table"]:
        found = crossed(fs.MovingForce, math.pi * row["alpha"], force=(0, -1))
        yield abs(np.divide(found, (row["deflection_computed"], row["moment_computed"])) - 1)


def moving_mass():
    for row in CASES["moving-mass-on-beam"]["values"]:
        found = crossed(fs.MovingMass, math.pi * row["alpha"], mass=row["mass_ratio"])[0]
        yield abs(found / row["mass_ratio"] / row["midspan_factor"] - 1)


def sprung_mass():
    wanted = CASES["yang-yau-sprung-mass"]["values"]["converged_25_modes"]
    system = fs.read_model(Path(__file__).parents[2] / "examples" / "sprung_mass.toml")
    result = fs.transient(system, duration=0.9)
    sag, fall = -result.displacement(system["deck"].at(12.5))[:, 1], -result.acceleration("body")[:, 1]
    tenths = np.interp(np.linspace(0, 0.9, 11), result.time, sag) - wanted["midspan_at_tenths_of_crossing"]
    extremes = np.subtract([fall.min(), fall.max()], wanted["mass_acceleration_down_min_max"])
    return abs(tenths).max() / sag.max(), abs(extremes).max() / abs(fall).max()


def fine_cantilever():
    system = fs.System(gravity=0)
    beam = system.add(fs.Beam((0, 0), (1, 0), EI=100, mass_per_length=1, elements=10_000))
    system.add(fs.Clamp(beam.start))
    system.add(fs.Force(beam.end, force=(0, 1)))
    return abs(300 * fs.static(system).displacement(beam.end)[1] - 1)


def rows():
    deflection, moment = np.max(list(moving_force()), axis=0)
    yield "Olsson's moving force, every speed: peak deflection", "computed: sine series", deflection, 1e-3
    yield "The same: peak moment", "computed: sine series", moment, 1e-3
    yield "A moving mass, every mass and speed: peak deflection", "computed: sine series", max(moving_mass()), 1e-3
    history, acceleration = sprung_mass()
    yield "Yang and Yau's sprung mass: deflection", "computed: 25 modes", history, 1e-3
    yield "The same: the body's acceleration", "computed: 25 modes", acceleration, 1e-2
    yield "A cantilever of 10,000 elements under a force", "closed form", fine_cantilever(), 1e-9
