"""W10: a chain of 20 links on ball joints swings round and spins for 2 s.

The error is the distance of the last link's centre from its reference, in metres. Each contender takes the fewest
steps, of a round number, that bring it within 1e-4.
"""

import verification  # noqa: F401  It puts the tests' models on the path.

# isort: split
import numpy as np
from cases.bodies_in_space import ball_chain
from exudyn_steps import solve_implicitly
from reference_values import CASES
from timing import best_time

import femstring as fs

LINKS = 20
DURATION = 2.0
REFERENCE = CASES["ball-chain"]["values"]["last_centre_at_2_s"]
TURNS = 3


def ours(steps=400):
    system, last, start = ball_chain(LINKS)
    return fs.transient(system, duration=DURATION, step=DURATION / steps, initial=start, record=[last]).position(last)[
        -1
    ]


def with_exudyn(steps=500):
    """Euler parameters, generalized-α, and a modified Newton method with a loose tolerance."""
    import exudyn
    from exudyn.rigidBodyUtilities import RigidBodyInertia, RotationMatrixY

    container = exudyn.SystemContainer()
    system = container.AddSystem()
    turn = RotationMatrixY(np.pi / 4)
    along = turn[:, 0]
    spin = 5 * along + [0, 0, 1.2]
    last = system.CreateGround()
    for number in range(LINKS):
        centre = (number + 0.5) / 2 * along
        link = system.CreateRigidBody(
            referencePosition=centre,
            referenceRotationMatrix=turn,
            initialVelocity=np.cross(spin, centre),
            initialAngularVelocity=spin,
            gravity=[0, 0, -9.81],
            inertia=RigidBodyInertia(1.0, np.diag([0.002, 0.021, 0.022])),
        )
        system.CreateSphericalJoint(itemNumbers=[last, link], position=number / 2 * along)
        last = link
    solve_implicitly(exudyn, system, DURATION, steps, absolute_tolerance=1e-4)
    return system.GetNodeOutput(system.GetObject(last)["nodeNumber"], exudyn.OutputVariableType.Position)


def rows():
    for contender, solve, target in (("femstring", ours, None), ("Exudyn", with_exudyn, 5)):
        seconds, centre = best_time(solve)
        yield "W10: a chain of 20 balls", contender, seconds, np.linalg.norm(np.subtract(centre, REFERENCE)), target
