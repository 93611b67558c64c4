"""W8: a blade spins up to 6 rad/s, until its tip's greatest lag is right to 2e-4. Also the cost of a nonlinear beam.

The error is against a computed solution in global polynomials. With 4,000 steps that of the time step alone is 1.6e-4,
for either contender, and each has the fewest elements whose own error is within the limit too.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_time

import femstring as fs

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from cases.rods import SPIN_UP_PEAK, cantilever, hub_angle, spin_up_peak

DURATION, STEPS = 20.0, 4000
TURNS = 3


def with_exudyn():
    """Eight cable elements with reduced integration, and modified Newton. The hub's angle is a Python function."""
    import exudyn
    from exudyn import itemInterface as items
    from exudyn.beams import GenerateBeamElementsAlongLine

    times = np.linspace(0, DURATION, STEPS + 1)
    angles = hub_angle(times).tolist()
    container = exudyn.SystemContainer()
    system = container.AddSystem()
    section = items.ObjectANCFCable2D(
        massPerLength=1.2, bendingStiffness=1.4e4, axialStiffness=2.8e7, useReducedOrderIntegration=1
    )
    held = [1, 1, 0, 0]
    nodes = GenerateBeamElementsAlongLine(system, [0, 0, 0], [10, 0, 0], 8, section, groundConstraintsStart=held)[
        "nodes"
    ]
    hub = system.AddNode(items.NodeRigidBody2D())
    system.AddObject(items.ObjectRigidBody2D(nodeNumber=hub, mass=1.0, inertia=1.0))
    ground = items.MarkerNodeCoordinate(nodeNumber=system.AddNode(items.NodePointGround()), coordinate=0)
    turn = items.MarkerNodeCoordinate(nodeNumber=hub, coordinate=2)
    system.AddObject(
        items.ObjectConnectorCoordinate(
            markerNumbers=[system.AddMarker(ground), system.AddMarker(turn)],
            offsetUserFunction=lambda system, t, number, offset: angles[round(t * STEPS / DURATION)],
        )
    )
    frames = [system.AddMarker(items.MarkerNodeRigid(nodeNumber=node)) for node in (hub, nodes[0])]
    system.AddObject(items.ObjectJointGeneric(constrainedAxes=[0, 0, 0, 0, 0, 1], markerNumbers=frames))
    position = exudyn.OutputVariableType.Position
    tip = items.SensorNode(nodeNumber=nodes[-1], storeInternal=True, writeToFile=False, outputVariableType=position)
    sensor = system.AddSensor(tip)
    system.Assemble()

    settings = exudyn.SimulationSettings()
    settings.solution.file.write = False
    settings.solution.sensors.writePeriod = DURATION / STEPS
    settings.linearSolver.solverType = exudyn.LinearSolverType.EigenSparse
    settings.linearSolver.reuseAnalyzedPattern = True
    stepping = settings.timeIntegration
    stepping.endTime = DURATION
    stepping.numberOfSteps = STEPS
    stepping.newton.useModifiedNewton = True
    stepping.newton.relativeTolerance = 1e-8
    stepping.newton.absoluteTolerance = 1e-3
    stepping.generalizedAlpha.spectralRadius = 0.8
    system.SolveDynamic(settings)
    t, x, y = system.GetSensorStoredData(sensor).T[:3]
    return float((y * np.cos(hub_angle(t)) - x * np.sin(hub_angle(t))).min())


def rows():
    ours = partial(spin_up_peak, elements=4, step=DURATION / STEPS)
    for name, run, target in (("femstring", ours, None), ("Exudyn", with_exudyn, 5)):
        seconds, peak = best_time(run)
        yield "W8: the spin-up of a blade, 4,000 steps", name, seconds, abs(peak / SPIN_UP_PEAK - 1), target


def bent(elements, analysis):
    system, beam = cantilever(elements=elements, EA=1e6)
    system.add(fs.Force(beam.end, force=(0, 2)))
    return analysis(system)


def figures():
    analyses = {"200 steps": partial(fs.transient, duration=0.4, step=2e-3), "a static solve": fs.static}
    for what, analysis in analyses.items():
        few, many = (best_time(partial(bent, elements, analysis))[0] for elements in (100, 1000))
        title = f"Cost of ten times the elements of a nonlinear beam (100 to 1,000), in {what}"
        yield title, f"{many / few:.1f}×", "about 10× at most"
