"""W9: a cable with a mass at its tip swings round as a conical pendulum for 2 s.

The error is the distance of the tip from its reference, in metres. Each contender takes the fewest elements and steps,
of a round number, that bring it within 1e-4.
"""

import verification  # noqa: F401  It puts the tests' models on the path.

# isort: split
import numpy as np
from cases.cables_in_space import conical
from exudyn_steps import solve_implicitly
from reference_values import CASES
from timing import best_time

DURATION = 2.0
REFERENCE = CASES["conical-cable"]["values"]["tip_at_1_and_2_s"][1]
TURNS = 3


def ours(elements=2, steps=500):
    result, rope = conical(elements, step=DURATION / steps)
    return result.position(rope.end)[-1]


def with_exudyn(elements=8, steps=500):
    """Spatial ANCF elements with reduced integration, and a modified Newton method with a loose tolerance."""
    import exudyn
    from exudyn import itemInterface as item

    container = exudyn.SystemContainer()
    system = container.AddSystem()
    gravity = np.array([0, 0, -9.81])
    slope = 1.00033 * np.array([1, 0, -1]) / np.sqrt(2)
    turning = np.cross([0, 0, 1.2], slope)
    nodes = [
        system.AddNode(
            item.NodePointSlope1(referenceCoordinates=[*s * slope, *slope], initialVelocities=[*s * turning, *turning])
        )
        for s in np.linspace(0, 10, elements + 1)
    ]
    section = {"massPerLength": 1, "bendingStiffness": 1, "axialStiffness": 1e6, "useReducedOrderIntegration": 1}
    for k in range(elements):
        body = system.AddObject(item.ObjectANCFCable(nodeNumbers=nodes[k : k + 2], length=10 / elements, **section))
        mass = system.AddMarker(item.MarkerBodyMass(bodyNumber=body))
        system.AddLoad(item.LoadMassProportional(markerNumber=mass, loadVector=gravity))
    tip = system.AddNode(item.NodePoint(referenceCoordinates=10 * slope, initialVelocities=10 * turning))
    system.AddObject(item.ObjectMassPoint(nodeNumber=tip, mass=20))
    at_tip = system.AddMarker(item.MarkerNodePosition(nodeNumber=tip))
    system.AddLoad(item.LoadForceVector(markerNumber=at_tip, loadVector=20 * gravity))
    for pair in ((system.AddNode(item.NodePointGround()), nodes[0]), (nodes[-1], tip)):
        for axis in range(3):
            markers = [system.AddMarker(item.MarkerNodeCoordinate(nodeNumber=node, coordinate=axis)) for node in pair]
            system.AddObject(item.ObjectConnectorCoordinate(markerNumbers=markers))
    solve_implicitly(exudyn, system, DURATION, steps, absolute_tolerance=1e-2)
    return system.GetNodeOutput(tip, exudyn.OutputVariableType.Position)


def rows():
    for contender, solve, target in (("femstring", ours, None), ("Exudyn", with_exudyn, 2)):
        seconds, tip = best_time(solve)
        yield "W9: a conical cable", contender, seconds, np.linalg.norm(np.subtract(tip, REFERENCE)), target
