"""W6a: a 10 m cable swings from level for 2 s. The error is that of its tip at 1 s, in metres.

W6b: 8 s of the 100 m zip line. The error is the largest in the trolley's x and y at 4 s and 8 s, in metres.
"""

import sys
from pathlib import Path

import numpy as np
from timing import best_time

import femstring as fs

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from cases import cables as cases

SWING, ZIP_LINE = "W6a: a swinging cable", "W6b: a zip line"
TIP = np.array([7.54076, -4.89654])
RIDE = np.array(cases.CASES["zip-line"]["values"]["x_y_s"])[1:, :2]
TURNS = 3


def swing(elements):
    system, rope = cases.swing(elements)
    return fs.transient(system, duration=2, step=1e-3, initial="built", record=[rope.end]).position(rope.end)[1000]


def zip_line(elements):
    system, _, trolley = cases.zip_line(elements)
    path = cases.released(system, trolley, 8, 0.16 / elements, record=[trolley]).position(trolley)
    return path[[len(path) // 2, -1]]


def zip_line_at_defaults(_):
    system, _, trolley = cases.zip_line()
    result = cases.released(system, trolley, 8, None)
    return np.array([np.interp((4, 8), result.time, one) for one in result.position(trolley).T]).T


def marched(mbs, node, duration, steps, spectral_radius, **tolerances):
    """Where a node of Exudyn's is half way through a run, and at its end."""
    import exudyn as exu
    from exudyn import itemInterface as item

    position = exu.OutputVariableType.Position
    sensor = mbs.AddSensor(item.SensorNode(nodeNumber=node, outputVariableType=position, storeInternal=True))
    mbs.Assemble()
    settings = exu.SimulationSettings()
    settings.timeIntegration.endTime, settings.timeIntegration.numberOfSteps = duration, steps
    settings.timeIntegration.generalizedAlpha.spectralRadius = spectral_radius
    settings.timeIntegration.newton.useModifiedNewton = True
    for name, tolerance in tolerances.items():
        setattr(settings.timeIntegration.newton, name, tolerance)
    settings.solutionSettings.writeSolutionToFile = False
    settings.solutionSettings.sensorsWritePeriod = duration / 2
    settings.linearSolverType = exu.LinearSolverType.EigenSparse
    mbs.SolveDynamic(settings)
    return mbs.GetSensorStoredData(sensor)[1:, 1:3]


def exudyn_swing(elements):
    import exudyn as exu
    from exudyn import itemInterface as item
    from exudyn.beams import GenerateStraightLineANCFCable2D

    container = exu.SystemContainer()
    mbs = container.AddSystem()
    cable = item.Cable2D(physicsMassPerLength=1, physicsBendingStiffness=1, physicsAxialStiffness=1e6)
    cable.useReducedOrderIntegration = 1
    options = {"massProportionalLoad": [0, -cases.G, 0], "fixedConstraintsNode0": [1, 1, 0, 0]}
    nodes = GenerateStraightLineANCFCable2D(mbs, [0, 0, 0], [10, 0, 0], elements, cable, **options)[0]
    return marched(mbs, nodes[-1], 2, 2000, 0.8)[0]


def exudyn_zip_line(elements):
    """Cable elements with EI = 1 and a sliding joint. Its static solve, with the trolley pinned, starts from the two
    exact catenaries. More than 32 elements are slower, and no better."""
    import exudyn as exu
    from exudyn import itemInterface as item
    from exudyn.beams import GenerateSlidingJoint
    from scipy.optimize import fsolve

    length, weight, EA, start, mass = 100.6, 0.6 * cases.G, 8e6, 2.0, 80

    def place(force, s):
        beyond = cases.catenary(force[0], force[1] + weight * start + mass * cases.G, weight, EA, max(s - start, 0))
        return cases.catenary(*force, weight, EA, min(s, start)) + beyond

    force = fsolve(lambda force: place(force, length) - (100, -8), (2500, -1200), xtol=1e-12)
    container, size = exu.SystemContainer(), length / elements
    mbs, nodes = container.AddSystem(), []
    for s in np.linspace(0, length, elements + 1):
        slope = (place(force, s + 1e-4) - place(force, s - 1e-4)) / 2e-4
        state = np.concatenate([place(force, s), slope]) - (s, 0, 1, 0)
        nodes.append(mbs.AddNode(item.Point2DS1(referenceCoordinates=[s, 0, 1, 0], initialCoordinates=state)))
    section = {"physicsMassPerLength": 0.6, "physicsBendingStiffness": 1, "physicsAxialStiffness": EA}
    section |= {"physicsLength": size, "useReducedOrderIntegration": 1}
    cables = [mbs.AddObject(item.Cable2D(nodeNumbers=nodes[i : i + 2], **section)) for i in range(elements)]
    for cable in cables:
        mbs.AddLoad(
            item.Gravity(markerNumber=mbs.AddMarker(item.MarkerBodyMass(bodyNumber=cable)), loadVector=[0, -cases.G, 0])
        )
    ground = mbs.AddMarker(item.MarkerNodeCoordinate(nodeNumber=mbs.AddNode(item.NodePointGround()), coordinate=0))
    for node, offsets in ((nodes[0], (0, 0)), (nodes[-1], (100 - length, -8))):
        for axis, offset in enumerate(offsets):
            held = mbs.AddMarker(item.MarkerNodeCoordinate(nodeNumber=node, coordinate=axis))
            mbs.AddObject(item.CoordinateConstraint(markerNumbers=[ground, held], offset=offset))
    node = mbs.AddNode(item.NodePoint2D(referenceCoordinates=place(force, start)))
    centre = mbs.AddMarker(
        item.MarkerBodyPosition(bodyNumber=mbs.AddObject(item.MassPoint2D(physicsMass=mass, nodeNumber=node)))
    )
    mbs.AddLoad(item.Force(markerNumber=centre, loadVector=[0, -mass * cases.G, 0]))
    element, within = divmod(start, size)
    under = item.MarkerBodyPosition(bodyNumber=cables[int(element)], localPosition=[within, 0, 0])
    pin = mbs.AddObject(item.RevoluteJoint2D(markerNumbers=[centre, mbs.AddMarker(under)]))
    slide = GenerateSlidingJoint(mbs, cables, centre, int(element), start)[0]
    mbs.SetObjectParameter(slide, "activeConnector", False)
    mbs.Assemble()
    settings = exu.SimulationSettings()
    settings.solutionSettings.writeSolutionToFile = False
    settings.linearSolverType = exu.LinearSolverType.EigenSparse
    settings.staticSolver.verboseMode = 0
    settings.staticSolver.newton.absoluteTolerance = 1e-4
    mbs.SolveStatic(settings)
    for i, state in enumerate(mbs.systemData.GetODE2Coordinates()[:-2].reshape(-1, 4)):
        mbs.SetNodeParameter(nodes[i], "initialCoordinates", state)
    mbs.SetNodeParameter(node, "initialCoordinates", mbs.systemData.GetODE2Coordinates()[-2:])
    mbs.SetObjectParameter(pin, "activeConnector", False)
    mbs.SetObjectParameter(slide, "activeConnector", True)
    return marched(mbs, node, 8, 8000, 0.9, relativeTolerance=1e-6, absoluteTolerance=1e-3)


def measured(solve, elements, exact):
    seconds, found = best_time(lambda: solve(elements))
    return seconds, float(np.linalg.norm(found - exact) if exact is TIP else abs(found - exact).max())


def rows():
    yield SWING, "femstring", *measured(swing, 15, TIP), None
    yield SWING, "Exudyn", *measured(exudyn_swing, 32, TIP), 4
    peer = measured(exudyn_zip_line, 32, RIDE)
    for title, solve, elements, target in (
        ("at our defaults, checked", zip_line_at_defaults, None, 8),
        ("with the least mesh that is within 0.01 m", zip_line, 3, 40),
    ):
        yield f"{ZIP_LINE}, {title}", "femstring", *measured(solve, elements, RIDE), None
        yield f"{ZIP_LINE}, {title}", "Exudyn", *peer, target


def curves():
    """CPU seconds and error as each contender's mesh is refined. The reference is rounded to 0.0005 m."""
    yield ZIP_LINE, "femstring", [measured(zip_line, elements, RIDE) for elements in (1, 2, 4, 8, 16)]
    yield ZIP_LINE, "Exudyn", [measured(exudyn_zip_line, elements, RIDE) for elements in (16, 32, 64)]
