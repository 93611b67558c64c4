"""Forces, masses and sprung masses crossing beams."""

import math

import numpy as np
import pytest
from pytest import approx
from reference_values import CASES

import femstring as fs


def span(length=1.0, gravity=9.81, **options):
    system = fs.System(gravity=gravity)
    options = {"EI": 1, "mass_per_length": 1, "self_weight": False} | options
    beam = system.add(fs.Beam((0, 0), (length, 0), **options))
    return system, beam, [system.add(fs.Pin(beam.start)), system.add(fs.Pin(beam.end))]


@pytest.mark.parametrize("row", CASES["olsson-moving-force"]["values"]["table"], ids=lambda row: row["alpha"])
def test_olssons_moving_force(row):
    system, beam, _ = span()
    speed = math.pi * row["alpha"]
    system.add(fs.MovingForce(beam, force=(0, -1), travel=fs.Travel(speed=speed)))
    result = fs.transient(system, duration=1 / speed)
    assert -48 * result.displacement(beam.at(0.5))[:, 1].min() == approx(row["deflection_computed"], rel=1e-4)
    assert 4 * result.moment(beam.at(0.5)).max() == approx(row["moment_computed"], rel=1e-3)


@pytest.mark.parametrize(
    "row", CASES["moving-mass-on-beam"]["values"], ids=lambda row: f"{row['mass_ratio']}-{row['alpha']}"
)
def test_a_moving_mass(row):
    system, beam, _ = span(gravity=1)
    speed, unit = math.pi * row["alpha"], row["mass_ratio"] / 48
    rider = system.add(fs.MovingMass(beam, mass=row["mass_ratio"], travel=fs.Travel(speed=speed)))
    result = fs.transient(system, duration=1 / speed)
    assert -result.displacement(beam.at(0.5))[:, 1].min() / unit == approx(row["midspan_factor"], rel=2e-4)
    assert -result.displacement(rider)[:, 1].min() / unit == approx(row["under_mass_factor"], rel=2e-4)
    energy = result.energy()
    assert abs(energy.balance).max() < 1e-4 * np.ptp(energy.potential)


def yang_yau(form):
    system, beam, _ = span(25, EI=2.87e9 * 2.9, mass_per_length=2303)
    travel, weight = fs.Travel(speed=100 / 3.6), 5750 * 9.81
    body = system.add(fs.PointMass(mass=5750, position=(0, 1), free=("y",)))
    if form == "sprung contact":
        system.add(fs.MovingContact(body, beam, travel=travel, stiffness=1.595e6, preload=weight))
        return system, beam, body
    wheel = beam.at(travel)
    if form == "wheel":
        wheel = system.add(fs.PointMass(mass=0, position=(0, 0), free=("y",)))
        system.add(fs.MovingContact(wheel, beam, travel=travel))
    system.add(fs.Spring(body, wheel, stiffness=1.595e6, direction=(0, 1), preload=-weight))
    return system, beam, body


@pytest.mark.parametrize("form", ["wheel", "spring", "sprung contact"])
def test_yang_and_yaus_sprung_mass(form):
    values = CASES["yang-yau-sprung-mass"]["values"]["converged_25_modes"]
    system, beam, body = yang_yau(form)
    result = fs.transient(system, duration=0.9)
    midspan, upward = -result.displacement(beam.at(12.5))[:, 1], result.acceleration(body)[:, 1]
    tenths = np.interp(np.linspace(0, 0.9, 11), result.time, midspan)
    assert tenths == approx(values["midspan_at_tenths_of_crossing"], abs=1e-3 * midspan.max())
    assert -result.displacement(body)[:, 1].min() == approx(values["max_mass_down"], rel=2e-4)
    assert [-upward.max(), -upward.min()] == approx(values["mass_acceleration_down_min_max"], rel=0.01)


def test_the_step_converges_at_second_order():
    system, beam, _ = span(gravity=1, elements=2)
    system.add(fs.MovingMass(beam, mass=0.3, travel=fs.Travel(speed=1)))
    ends = [
        fs.transient(system, duration=0.8, step=step).displacement(beam.at(0.5))[-1, 1] for step in (2e-3, 1e-3, 5e-4)
    ]
    assert (ends[0] - ends[1]) / (ends[1] - ends[2]) == approx(4, rel=0.15)


@pytest.mark.parametrize("inertia", [0, 0.002])
def test_a_rigid_contact_is_a_moving_mass(inertia):
    travel, found = fs.Travel(start=-0.1, speed=1, acceleration=0.5), []
    for composed in (False, True):
        system, beam, _ = span(gravity=1, elements=20)
        if not composed:
            rider = system.add(fs.MovingMass(beam, mass=0.3, inertia=inertia, half_spacing=0.05, travel=travel))
        else:
            rider = system.add(fs.RigidBody(mass=0.3, inertia=inertia, position=(-0.1, 0), small_rotation=True))
            for ahead in (-0.05, 0.05):
                system.add(fs.MovingContact(rider.at(ahead, 0), beam, travel=travel.behind(-ahead)))
        found.append(fs.transient(system, duration=1.2, step=2e-4).displacement(rider)[:, 1])
    assert found[0] == approx(found[1], abs=2e-4 * abs(found[0]).max())


def test_the_supports_carry_what_the_beam_does_not_accelerate():
    system, beam, supports = span(gravity=1, elements=20)
    rider = system.add(fs.MovingMass(beam, mass=0.3, travel=fs.Travel(speed=0.5, acceleration=1)))
    result = fs.transient(system, duration=0.9, step=1e-3)
    places, _ = np.polynomial.legendre.leggauss(2)
    places = ((np.arange(20)[:, None] + (places + 1) / 2) / 20).ravel()
    inertia = sum(result.acceleration(beam.at(s)) for s in places) / 40
    assert sum(map(result.force, [rider, *supports])) == approx(inertia, abs=1e-8)
    assert result.force(rider)[:, 0] == approx(-0.3)


def test_riders_enter_stop_reverse_and_leave():
    system, beam, _ = span(gravity=1, damping_ratio=0.5, elements=10)
    travel = fs.Travel.from_table([0, 1, 5, 6], [-0.2, 0.5, 0.5, -0.2])
    rider = system.add(fs.MovingMass(beam, mass=0.2, travel=travel))
    result = fs.transient(system, duration=6.5, step=2e-3)
    assert [event.kind for event in result.events] == ["enter", "leave"]
    assert [float(travel(event.time)) for event in result.events] == approx([0, 0], abs=1e-9)
    assert result.displacement(rider)[2490] == approx([0, -0.2 / 48], rel=1e-5)
    energy = result.energy()
    assert abs(energy.balance).max() < 1e-3 * energy.dissipated[-1]


def test_a_mass_that_runs_off_a_free_end_ends_the_run():
    system = fs.System(gravity=0.1)
    beam = system.add(fs.Beam((0, 0), (1, 0), EI=1, mass_per_length=1, self_weight=False, elements=8))
    system.add(fs.Clamp(beam.start))
    rider = system.add(fs.MovingMass(beam, mass=0.1, travel=fs.Travel(speed=0.7)))
    with pytest.warns(fs.ModelWarning, match="runs off the free end"):
        result = fs.transient(system, duration=3, step=1e-3)
    assert result.time[-1] == approx(1 / 0.7)
    assert (result.events[-1].kind, result.events[-1].part) == ("run_off", rider)
    with pytest.raises(fs.ModelError, match=r"run_off, and can't go on"):
        fs.transient(system, duration=1, initial=result)


def test_rayleigh_damping_is_exact_in_the_first_mode():
    system, beam, _ = span(gravity=0, damping_ratio=0.03)
    start = fs.Initial(displacement={beam: lambda s: (0, 0.01 * math.sin(math.pi * s))})
    period = 2 / math.pi / math.sqrt(1 - 0.03**2)
    result = fs.transient(system, duration=2 * period, initial=start)
    assert result.displacement(beam.at(0.5))[-1, 1] == approx(
        0.01 * math.exp(-0.03 * math.pi**2 * 2 * period), rel=1e-4
    )


def test_dead_load_sag_is_part_of_the_running_surface():
    system, beam, _ = span(gravity=1, self_weight=True, name="deck")
    rider = system.add(fs.MovingMass(beam, mass=1e-9, travel=fs.Travel(start=0.123, speed=1)))
    with pytest.raises(fs.ModelError, match=r'deck.*initial="static".*initial="built"'):
        fs.transient(system, duration=0.5)
    for initial in ("static", fs.static(system)):
        result = fs.transient(system, duration=0.5, step=1e-3, initial=initial)
        s = result.station(rider)
        assert result.displacement(rider)[:, 1] == approx(-(s - 2 * s**3 + s**4) / 24, abs=1e-8)
        assert result.velocity(rider)[:, 1] == approx(-(1 - 6 * s**2 + 4 * s**3) / 24, abs=1e-6)
        assert abs(result.acceleration(beam.at(0.5))).max() < 1e-7


def test_a_coarse_step_draws_a_warning():
    system, beam, _ = span()
    system.add(fs.MovingForce(beam, force=(0, -1), travel=fs.Travel(speed=1), name="axle"))
    with pytest.warns(fs.ModelWarning, match=r"axle.*too coarse for its travel"):
        assert fs.transient(system, duration=1, step=0.2).warnings


@pytest.mark.parametrize(
    ("rider", "load", "start"),
    [
        (fs.MovingForce, {"force": (0, -1)}, -1),
        (fs.MovingForce, {"force": (0, -1)}, 0),
        (fs.MovingMass, {"mass": 1}, 0),
    ],
)
def test_a_travel_that_leads_away_from_the_member_draws_a_warning(rider, load, start):
    system, beam, _ = span()
    system.add(rider(beam, **load, travel=fs.Travel(start=start, speed=-1), name="axle"))
    with pytest.warns(fs.ModelWarning, match=r"axle.*leads away"):
        fs.transient(system, duration=1, step=0.1)
