"""Influence lines, envelopes and sweeps of a deck that twists."""

import numpy as np
import pytest
import xarray
from cases import riders_in_space as cases
from cases.bridges import SHORT_TRAIN, gap, three_spans
from cases.riders_in_space import ARM, EI, GJ, L, twisting_span
from scipy.spatial.transform import Rotation

import femstring as fs
from femstring.cli import app

ONE_AXLE = fs.Train(positions=[0], loads=[1e5])


def three_spans_in_space(turn):
    """As `three_spans`, turned with its gravity."""
    along, left, up = turn.T
    system = fs.System(-9.81 * up, dimensions=3)
    section = {"EI": 3e10, "EI_lateral": 3e14, "GJ": 1e10, "mass_per_length": 12e3, "self_weight": False, "up": up}
    beams = [system.add(fs.Beam(a * along, b * along, **section)) for a, b in ((0, 18), (42, 18), (42, 60))]
    system.add(fs.Weld(beams[0].end, beams[1].end))
    system.add(fs.Weld(beams[1].start, beams[2].start))
    for point in (beams[0].start, beams[0].end, beams[2].start, beams[2].end):
        system.add(fs.Pin(point, axis=left))
    return system, fs.Route(beams)


@pytest.mark.parametrize("seed", range(2))
def test_a_planar_deck_turned_any_way_with_its_gravity_gives_the_same(seed):
    decks = three_spans(), three_spans_in_space(Rotation.random(random_state=seed).as_matrix())
    for quantity in ("moment", "shear", "displacement"):
        flat, turned = (fs.influence_line(*deck, quantity, 25.0) for deck in decks)
        assert gap(turned, flat) < 1e-7
    flat, turned = (fs.load_envelope(*deck, train="LM71") for deck in decks)
    for name in ("s", "moment_max", "moment_min", "shear_max", "shear_min", "reaction_max", "reaction_min"):
        assert gap(turned[name], flat[name]) < 1e-6
    assert turned.support_s.values == pytest.approx(flat.support_x.values)
    options = {"trains": SHORT_TRAIN, "speeds": [50, 80], "points": [9, 18, 31], "modal_damping": 0.01}
    flat, turned = (fs.train_sweep(*deck, **options) for deck in decks)
    assert turned.hertz == pytest.approx(flat.hertz, rel=1e-4)
    for name in flat.data_vars.keys() - {"uplift", "dead_reaction"}:
        assert gap(turned[name], flat[name]) < 1e-3
    assert turned.torsion.max() < 1e-8 * turned.moment.max()


@pytest.mark.parametrize("heading", [0, np.pi / 2, 2.5])
def test_the_influence_line_of_torsion_follows_the_lever_rule(heading):
    assert cases.torsion_line_error(heading=heading) < 1e-9


def test_the_influence_lines_of_twist_and_of_the_other_track():
    system, deck, track = twisting_span()
    s = np.array([3, 9.3, 20])
    near, far = np.minimum(s, 9.3), L - np.maximum(s, 9.3)
    twist = -ARM * near * far / (GJ * L)
    rise = -near * far * (L**2 - near**2 - far**2) / (6 * EI * L)
    assert gap(fs.influence_line(system, track, "rotation", 9.3, s=s, along=(2, 0, 0)), twist) < 1e-9
    for y in (ARM, 0, -3):
        target = fs.Route([deck], offset=(y, 0)).at(9.3)
        assert gap(fs.influence_line(system, track, "displacement", target, s=s), rise + y * twist) < 1e-9
    assert gap(fs.influence_line(system, track, "torque", "west", s=s, along=(1, 0, 0)), ARM * (1 - s / L)) < 1e-9


def test_a_section_that_is_turned_bends_both_ways_and_says_so():
    system, deck, _ = twisting_span(up=(0, 3, 4), EI_lateral=EI)
    upright, lateral = (
        fs.influence_line(system, deck, "moment", 10, s=14, plane=one) for one in ("upright", "lateral")
    )
    system.add(fs.Force(deck.at(14), force=(0, 0, -1)))
    result = fs.static(system)
    assert upright.item() == pytest.approx(result.moment(deck.at(10))) == 0.8 * 10 * 11 / L
    assert lateral.item() == pytest.approx(result.moment(deck.at(10), plane="lateral"))
    with pytest.warns(fs.ModelWarning, match="60% of a load bends it in its x-y plane"):
        fs.load_envelope(system, deck, train=ONE_AXLE, points=[10])


def test_the_envelope_of_torsion_and_the_forces_that_go_with_it():
    system, _, track = twisting_span(heading=1.0)
    found = fs.load_envelope(system, track, train=ONE_AXLE, line_load=1e3, clear=None, points=[10]).squeeze("point")
    shear = 1e5 * 15 / L + 1e3 * 15**2 / (2 * L)
    assert found.shear_max.item() == pytest.approx(shear)
    assert found.torsion_min.item() == pytest.approx(-ARM * shear)
    assert found.shear_max_torsion.item() == pytest.approx(-ARM * shear)
    assert found.torsion_min_shear.item() == pytest.approx(shear)
    assert found.torsion_min_moment.item() == pytest.approx(10 * shear)
    assert found.torsion_max.item() == pytest.approx(ARM * (1e5 * 10 / L + 1e3 * 10**2 / (2 * L)))


def test_a_swept_force_agrees_with_the_series():
    assert cases.swept_force_error() < 1e-3


def test_with_one_mode_the_static_twist_is_whole():
    system, _, track = twisting_span()
    found = fs.train_sweep(system, track, trains=ONE_AXLE, speeds=0.1, points=L / 2, modes=1, modal_damping=0.02)
    sag = 1e5 * (L**3 / (48 * EI) + ARM**2 * L / (4 * GJ))
    assert found.static_deflection.item() == pytest.approx(sag, rel=1e-6)
    assert found.deflection.item() == pytest.approx(sag, rel=1e-3)
    assert -found.history_deflection.min() == pytest.approx(sag, rel=1e-3)
    assert found.torsion.item() == pytest.approx(1e5 * ARM / 2, rel=1e-6)


def test_a_sweep_agrees_with_the_histories():
    system, deck, track = twisting_span(offset=(ARM, 0.7), heading=2.0)
    points = [track.at(8), fs.Route([deck], offset=(-4, 0)).at(15)]
    options = {"modes": 6, "modal_damping": 0.02}
    found = fs.train_sweep(
        system, track, trains=SHORT_TRAIN, speeds=70, points=points, reverse=True, **options
    ).squeeze()
    system.add(fs.MovingTrain(track, train=SHORT_TRAIN, travel=fs.Travel(start=L + 1, speed=-70)))
    system.add(fs.Force(points[0], force=(0, 0, 0)))  # for the nodes that the sweep has
    system.add(fs.Force(points[1], force=(0, 0, 0)))
    result = fs.modal_transient(system, duration=1.6, step=5e-5, **options)
    assert gap(found.acceleration, [abs(result.acceleration(point)[:, 2]).max() for point in points]) < 2e-3
    assert gap(found.deflection, [abs(result.displacement(point)[:, 2]).max() for point in points]) < 2e-3
    torsions = [result.torsion(point, side="after") for point in points]
    assert gap(found.torsion_max, [torsion.max() for torsion in torsions]) < 5e-3
    assert gap(found.torsion_min, [torsion.min() for torsion in torsions]) < 5e-3


def test_sways_and_twists_do_not_count_toward_the_third_mode():
    system, _, track = twisting_span(EI_lateral=EI / 2, GJ=GJ / 4)
    found = fs.train_sweep(system, track, trains=ONE_AXLE, speeds=60, points=10, modal_damping=0.01)
    assert found.cutoff == pytest.approx(9 * np.pi / (2 * L**2) * np.sqrt(EI / cases.DENSITY), rel=1e-3)


def test_the_report_and_the_tables(tmp_path):
    system, _, track = twisting_span(heading=np.pi / 2, self_weight=True, mass_per_length=2e4)
    peaks = fs.train_sweep(system, track, trains=SHORT_TRAIN, speeds=[40, 60], modes=3, modal_damping=0.02, limit=3.5)
    assert peaks.support_y.values == pytest.approx([0, L])
    assert peaks.x.values == pytest.approx(-ARM)
    fs.write_train_sweep(peaks, tmp_path / "peaks.nc")
    fs.write_train_sweep(peaks, tmp_path / "peaks.csv")
    fs.write_train_sweep(xarray.load_dataset(tmp_path / "peaks.nc"), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "greatest torsion" in page and "y = 2 m" in page and "no torsion" not in page
    assert "torsion_min" in (tmp_path / "peaks.csv").read_text("utf-8")
    assert fs.plot_load_envelope(peaks, "reaction").get_xlim()[1] > L
    assert fs.plot_train_sweep(peaks, "torsion").get_ylabel() == "peak torsion (N·m)"


@pytest.mark.parametrize(
    "analysis",
    [
        'type = "influence_line"\nquantity = "rotation"\ntarget = "deck.at(9)"\nalong = [1, 0, 0]',
        'type = "influence_line"\nquantity = "shear"\ntarget = 9\nplane = "lateral"',
        'type = "load_envelope"\ntrain = "LM71"\npoints = [5, "track.at(9)"]',
        'type = "train_sweep"\ntrains = ["A1"]\nspeeds = [50]\nmodes = 2\nmodal_damping = 0.02\npoints = [9]',
    ],
)
def test_from_a_model_file(analysis, tmp_path):
    system, _, track = twisting_span()
    system.add(track)
    fs.write_model(system, tmp_path / "model.toml")
    with (tmp_path / "model.toml").open("a") as file:
        file.write(f'[analysis]\ndeck = "track"\n{analysis}\n')
    with pytest.raises(SystemExit) as ended:
        app(["run", str(tmp_path / "model.toml"), "--out", str(tmp_path / "out")])
    assert ended.value.code == 0
    assert list((tmp_path / "out").glob("*.csv"))


@pytest.mark.parametrize("polar_inertia", [0, 100])
def test_a_deck_that_is_free_to_spin_is_refused_only_under_a_track_off_its_axis(polar_inertia):
    system = fs.System(dimensions=3)
    deck = system.add(fs.Beam((0, 0, 0), (3, 4, 0), EI=1e8, GJ=1e8, mass_per_length=1e3, polar_inertia=polar_inertia))
    system.add(fs.Pin(deck.start))
    system.add(fs.Pin(deck.end))
    assert fs.influence_line(system, deck, "moment", 2.5).max() == pytest.approx(5 / 4)
    with pytest.raises(fs.ModelError, match="spin freely"):
        fs.influence_line(system, fs.Route([deck], offset=(1, 0)), "moment", 2.5)


def test_what_is_missing_or_meaningless_is_named():
    system, _, track = twisting_span(polar_inertia=0)
    with pytest.warns(fs.ModelWarning, match="no polar_inertia"):
        fs.train_sweep(system, track, trains=ONE_AXLE, speeds=60, points=10, modes=1)
    for quantity, options in [
        ("moment", {"along": (1, 0, 0)}),
        ("rotation", {"along": (1, 0)}),
        ("rotation", {"along": (0, 0, 0)}),
        ("torsion", {"plane": "lateral"}),
        ("moment", {"plane": "level"}),
    ]:
        with pytest.raises(fs.ModelError, match=next(iter(options))):
            fs.influence_line(system, track, quantity, 10, **options)
    with pytest.raises(fs.ModelError, match="dimensions=2"):
        fs.influence_line(*three_spans(), "torsion", 10)
    system, _, track = twisting_span(nonlinear=True)
    with pytest.raises(fs.ModelError, match="linear beams under a track with an offset"):
        fs.load_envelope(system, track, train=ONE_AXLE)
    x = np.linspace(0, 20, 21)
    with pytest.raises(fs.ModelError, match=r"ModalDeck.*Use dimensions=2"):
        system.add(fs.ModalDeck(stations=x, shapes=[np.sin(np.pi * x / 20)], hertz=[5], modal_masses=[1e5]))
        fs.static(system)
