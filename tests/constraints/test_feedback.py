"""Control laws in plain Python, against the poles and the responses of the closed loop."""

import math
import pickle

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import expm

import femstring as fs

G = 9.81


def untraceable(law):
    """The same law, in a form that can only be called with numbers."""
    return lambda t, x, v, z: law(float(t), *(np.array(one, dtype=float) for one in (x, v, z)))


both_ways = pytest.mark.parametrize("form", [lambda law: law, untraceable], ids=["compiled", "called"])


def crane(law, dimensions=2, **options):
    def place(x, height):
        return (x, height) if dimensions == 2 else (x, 0, height)

    system = fs.System(dimensions=dimensions)
    cart = system.add(fs.PointMass(mass=500, position=place(0, 0), free=("x",), name="cart"))
    load = system.add(fs.PointMass(mass=1000, position=place(0, -10), free=("x", "xyz"[dimensions - 1]), name="load"))
    system.add(fs.Cord([cart, load]) if dimensions == 2 else fs.Link(cart, load))
    ports = [(cart, place(1, 0)), (load, place(1, 0))]
    system.add(fs.Feedback(law, inputs=ports, outputs=ports[:1], name="control", **options))
    return system


def anti_sway(t, x, v, z):
    return [-800 * x[0] - 2000 * v[0] + 5000 * (x[1] - x[0])], []


CLOSED_LOOP = np.array([[0, 0, 1, 0], [0, 0, 0, 1], [-6781 / 500, 5981 / 500, -4, 0], [0.981, -0.981, 0, 0]])


def upper(roots):
    return sorted(roots[roots.imag > 0], key=abs)


@both_ways
@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_poles_of_an_anti_sway_controller(form, dimensions):
    system = crane(form(anti_sway), dimensions)
    assert fs.modes(system, count=2).eigenvalues == approx(upper(np.linalg.eigvals(CLOSED_LOOP)), rel=1e-6)
    fs.check_part(system, "control")


@both_ways
def test_its_motion_and_its_work(form):
    system = crane(form(anti_sway))
    result = fs.transient(system, duration=4, step=4e-3, initial=fs.Initial(velocity={system["load"]: (1e-3, 0)}))
    assert result.displacement("cart")[-1, 0] == approx((expm(4 * CLOSED_LOOP) @ [0, 0, 0, 1e-3])[0], rel=1e-5)
    x, v = (np.c_[read("cart")[:, 0], read("load")[:, 0]].T for read in (result.displacement, result.velocity))
    assert result.force("control")[:, 0] == approx(anti_sway(0, x, v, [])[0][0])
    energy = result.energy()
    assert energy.work[-1] < -0.3 * energy.kinetic[0]
    assert abs(energy.balance).max() < 1e-4 * energy.kinetic[0]


def with_integral(t, x, v, z):
    return [anti_sway(t, x, v, z)[0][0] - 60 * z[0]], [x[0]]


@both_ways
def test_an_integral_term_leaves_no_steady_error(form):
    system = crane(form(with_integral), states=[0])
    system.add(fs.Force(system["cart"], force=(120, 0)))
    rest = fs.static(system)
    assert rest.displacement("cart") == approx(0, abs=1e-9)
    assert rest.states("control") == approx([2])
    result = fs.transient(system, duration=200, step=0.1, initial="built")
    assert result.displacement("cart")[-1, 0] == approx(0, abs=1e-6)
    assert result.states("control")[[0, -1], 0] == approx([0, 2], abs=1e-5)

    loop = np.pad(CLOSED_LOOP, (0, 1))
    loop[2, 4], loop[4, 0] = -60 / 500, 1
    roots = np.linalg.eigvals(loop)
    assert upper(fs.modes(system, count=3).eigenvalues) == approx(upper(roots), rel=1e-6)
    response = np.linalg.solve(0.4j * np.pi * np.eye(5) - loop, [0, 0, 120 / 500, 0, 0])
    harmonic = fs.harmonic(system, hertz=[0.2])
    assert harmonic.displacement("load")[0, 0] == approx(response[1], rel=1e-6)
    assert harmonic.states("control")[0, 0] == approx(response[4], rel=1e-6)


@pytest.mark.parametrize("gain", [1, 1e7])
def test_a_state_that_is_a_force_and_lags_its_demand(gain):
    system = fs.System(gravity=0)
    mass = system.add(fs.PointMass(mass=gain / 100, position=(0, 0), free=("x",)))

    def servo(t, x, v, z):
        return [z[0]], [(gain * (0.1 - x[0] - 0.2 * v[0]) - z[0]) / 0.01]

    control = system.add(fs.Feedback(servo, inputs=[(mass, (1, 0))], outputs=[(mass, (1, 0))], states=[0]))
    result = fs.transient(system, duration=0.3)
    loop = np.array([[0, 1, 0], [0, 0, 100], [-100, -20, -100]])
    x, _, force = expm(0.3 * loop) @ [-0.1, 0, 0]
    assert result.displacement(mass)[-1, 0] == approx(0.1 + x, rel=1e-4)
    assert result.states(control)[-1, 0] == approx(gain * force, rel=1e-3)
    assert fs.static(system).displacement(mass)[0] == approx(0.1)


def test_both_ways_agree_on_a_law_with_branches_and_functions():
    def saturating(t, x, v, z):
        demand = np.array([-9000, 5000]) @ x - 2000 * v[0] + 3000 * math.sin(t)
        return [np.clip(demand, -300, 300) if t < 2 else 200 * np.tanh(demand / 200)], []

    compiled, called = (
        fs.transient(crane(law), duration=3, step=0.01) for law in (saturating, untraceable(saturating))
    )
    assert abs(compiled.force("control")).max() == approx(300)
    assert compiled.displacement("load") == approx(called.displacement("load"), abs=1e-7)
    assert [all(law.kernel.compiled for law in one.final_state.source.laws) for one in (compiled, called)] == [1, 0]
    assert pickle.loads(pickle.dumps(compiled)).force("control") == approx(compiled.force("control"))


def test_a_rotation_is_an_input_and_an_output():
    """An upturned pendulum is held up, and falls once the gain is too low."""

    def balanced(gain):
        system = fs.System()
        arm = system.add(fs.RigidBody(mass=1, inertia=0, position=(0, 1)))
        system.add(fs.Pin(arm.at(0, -1)))
        ports = [(arm, "rotation")]
        system.add(fs.Feedback(lambda t, x, v, z: (-gain * x - 0.1 * v, None), inputs=ports, outputs=ports))
        return system

    assert fs.modes(balanced(G + 4), count=1).omega == approx([2])
    with pytest.raises(fs.ModelError, match="unstable"):
        fs.modes(balanced(G - 1), count=1)


def raising(t, x, v, z):
    return [100 * (1 if t < 0.5 else {}["gain"])], []


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (raising, "raised KeyError"),
        (lambda t, x, v, z: ([100 if t < 0.5 else math.nan], []), "returned nan"),
        (lambda t, x, v, z: ([100 * np.sqrt(0.5 - t)], []), "not finite"),
        (lambda t, x, v, z: ([100] * (1 if t < 0.5 else 2), []), "returned 2 forces, but must give 1"),
        (lambda t, x, v, z: ([100], []) if t < 0.5 else 100, r"Return \(forces, rates\)"),
    ],
)
def test_a_law_that_fails_is_named_with_the_time_and_the_result_is_kept(law, message):
    with pytest.raises(
        (fs.ModelError, fs.SolverError), match=f"Feedback 'control': at t = 0.(5|49).*{message}"
    ) as caught:
        fs.transient(crane(law), duration=1, step=0.01)
    assert caught.value.partial.time[-1] == approx(0.5, abs=0.011)
    assert np.isfinite(caught.value.partial.displacement("load")).all()


def test_bad_arguments_are_named():
    with pytest.raises(fs.ModelError, match="four arguments"):
        crane(lambda t, x: 0)
    with pytest.raises(fs.ModelError, match="returned 0 rates, but must give 1"):
        fs.static(crane(anti_sway, states=[0]))
    cart = crane(anti_sway)["cart"]
    with pytest.raises(fs.ModelError, match=r"inputs must be a list of \(point, direction\)"):
        fs.Feedback(anti_sway, inputs=[cart], outputs=[])
    with pytest.raises(fs.ModelError, match="dimensions"):
        fs.System().add(fs.Feedback(anti_sway, inputs=[], outputs=[(cart, (1, 0, 0))]))


def test_a_result_is_written_and_reopened_but_a_model_file_holds_no_code(tmp_path):
    system = crane(with_integral, states=[1])
    result = fs.transient(system, duration=1, step=0.1)
    for suffix in ("nc", "csv"):
        result.write(tmp_path / f"run.{suffix}")
        with pytest.warns(fs.ModelWarning):
            stored = fs.read_result(tmp_path / f"run.{suffix}")
        assert stored.states("control") == approx(result.states("control"))
    result.write(tmp_path / "run.html")
    result.plot("control", quantity="states")
    with pytest.raises(fs.ModelError, match="Feedback 'control': law is a Python function"):
        fs.write_model(system, tmp_path / "model.toml")


def test_the_linearised_matrices_hold_its_gains():
    system = fs.System()
    cart = system.add(fs.PointMass(mass=2, position=(0, 0), free=("x",)))
    ends = [(cart, (1, 0))]
    system.add(fs.Feedback(lambda t, x, v, z: ([-8 * x[0] - 3 * v[0]], []), inputs=ends, outputs=ends))
    found = fs.modes(system, count=1).matrices
    assert [matrix[0, 0] for matrix in (found.mass, found.damping, found.stiffness)] == pytest.approx([2, 3, 8])


def test_a_state_goes_on_unbroken_when_its_gain_has_changed():
    """z' = (1 + t) x for a body that moves at unit speed."""
    system = fs.System(gravity=0)
    body = system.add(fs.PointMass(mass=1, position=(0, 0), free=("x",)))
    watching = fs.Feedback(lambda t, x, v, z: ([], [(1 + t) * x[0]]), inputs=[(body, (1, 0))], outputs=[], states=[2])
    system.add(watching)
    first = fs.transient(system, duration=1, step=1e-3, initial=fs.Initial(velocity={body: (1, 0)}))
    second = fs.transient(system, duration=2, step=1e-3, initial=first)
    assert second.states(watching)[:, 0] == approx(2 + second.time**2 / 2 + second.time**3 / 3, abs=1e-5)
