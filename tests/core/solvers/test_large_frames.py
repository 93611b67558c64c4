"""A large frame in space is solved in condensed form. That must give what the mixed form gives."""

import gc
import pickle
from functools import partial
from itertools import product

import numpy as np
import pytest
from pytest import approx

import femstring as fs
from femstring.core import collector, thresholds
from femstring.core.linalg.condensed import CondensedFactors

SPACING = np.diag([5.0, 4, 3])
LEANING = np.array([[5, 1, 0.5], [0, 4, -0.3], [0.7, 0.2, 3]])


def frame(support=fs.Clamp, feet=9, axes=SPACING, **changes):
    system = fs.System(dimensions=3, gravity=0)
    section = {"EI": 3e7, "EI_lateral": 2e7, "GJ": 1e7, "EA": 4e9, "mass_per_length": 400, "polar_inertia": 9}
    joints = {}
    for top, step in product(product(range(3), range(3), (1, 2)), np.eye(3, dtype=int)):
        pair = tuple((top - step).tolist()), top
        if min(pair[0]) >= 0:
            beam = system.add(fs.Beam(*pair @ axes, elements=2, **section | changes))
            for joint, end in zip(pair, (beam.start, beam.end), strict=True):
                if joints.setdefault(joint, end) is not end:
                    system.add(fs.Weld(joints[joint], end))
    supports = [system.add(support(joints[i, j, 0])) for i, j in list(product(range(3), range(3)))[:feet]]
    system.add(fs.Force(joints[0, 0, 2], force=(3e3, 1e3, -2e3), history=lambda t: 1 + 10 * t))
    return system, joints[0, 0, 2], supports[0]


@pytest.fixture
def as_large(monkeypatch):
    """Call it to have a small frame taken for a large one. It returns a list of the solves in condensed form."""

    def switch():
        solves = []
        solve = CondensedFactors.solve
        monkeypatch.setattr(CondensedFactors, "solve", lambda self, loads: solves.append(1) or solve(self, loads))
        for name in ("LARGE_FRAME", "MANY_CONSTRAINTS", "UNCUT", "DEAR_FACTORS", "WORTH_FREEING"):
            monkeypatch.setattr(thresholds, name, 100)
        return solves

    return switch


def assert_same_either_way(as_large, analysis, corner, foot):
    """Returns how many solves were in condensed form."""
    mixed = analysis()
    solves = as_large()
    condensed = pickle.loads(pickle.dumps(analysis()))
    for read in (
        lambda one: one.displacement(corner),
        lambda one: one.force(foot),
        lambda one: one.moment(foot.point),
        lambda one: getattr(one, "omega", 0),
    ):
        expected = np.abs(read(mixed))
        assert np.abs(read(condensed)) == approx(expected, abs=1e-8 * expected.max())
    return len(solves)


@pytest.mark.parametrize("changes", [{}, {"axes": LEANING}, {"EA": None}], ids=["square", "leaning", "no EA"])
@pytest.mark.parametrize(
    "analysis",
    [fs.static, partial(fs.modes, count=4), partial(fs.transient, duration=0.05, step=0.01, initial="static")],
    ids=["static", "modes", "transient"],
)
def test_it_gives_what_the_mixed_form_gives(as_large, analysis, changes):
    system, corner, foot = frame(**changes)
    assert assert_same_either_way(as_large, partial(analysis, system), corner, foot)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_leaning_frame_with_no_polar_inertia_starts_as_one_with_next_to_none(as_large, is_large):
    def start(polar_inertia):
        system, corner, foot = frame(axes=LEANING, polar_inertia=polar_inertia)
        result = fs.transient(system, duration=0.02, step=0.005)
        return result.acceleration(corner)[0], result.force(foot)

    limit = start(1e-6)
    if is_large:
        as_large()
    for found, expected in zip(start(0), limit, strict=True):
        assert found == approx(expected, abs=1e-3 * abs(expected).max())


def test_a_tangent_that_changes_at_every_step_is_condensed_at_every_step(as_large):
    system, corner, foot = frame(axes=LEANING)
    deck = [part for part in system if isinstance(part, fs.Beam)][-2]
    system.add(fs.MovingMass(deck, mass=2e3, travel=fs.Travel(start=0.5, speed=20)))
    run = partial(fs.transient, system, duration=0.1, step=0.005)
    assert assert_same_either_way(as_large, run, corner, foot) > 3 * 20


def test_a_support_too_many_is_still_named(as_large):
    system, _, foot = frame()
    system.add(fs.Pin(foot.point))
    as_large()
    with pytest.warns(fs.ModelWarning, match="hold the same motion"):
        fs.static(system)


def test_the_garbage_collector_is_left_as_it_was(monkeypatch):
    monkeypatch.setattr(collector, "MANY_PARTS", 10)
    before = gc.get_threshold()
    with pytest.raises(fs.ModelError, match="mechanism"):
        fs.static(frame(fs.Pin, feet=2)[0])
    assert gc.get_threshold() == before


def test_a_mechanism_is_still_found(as_large):
    as_large()
    system, _, _ = frame(fs.Pin, feet=2)
    with pytest.raises(fs.ModelError, match="mechanism"):
        fs.static(system)
    assert np.count_nonzero(fs.modes(system, count=3).omega) == 2
