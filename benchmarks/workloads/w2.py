"""W2: a sprung mass crosses a simple span. 50 elements, 2,000 steps; the error is that of the peak midspan sag."""

import numpy as np
from opensees_span import build_span, choose_newmark
from timing import best_time

SPAN, EI, DENSITY, MASS, SPRING, SPEED, G = 25.0, 8.323e9, 2303.0, 5750.0, 1.595e6, 100 / 3.6, 9.81
ELEMENTS, STEPS = 50, 2000
LENGTH, STEP = SPAN / ELEMENTS, SPAN / SPEED / STEPS
SAG = 0.0024073  # computed with 25 sine modes
TURNS = 3


def femstring():
    import femstring as fs

    system = fs.System()
    deck = system.add(fs.Beam((0, 0), (SPAN, 0), EI=EI, mass_per_length=DENSITY, elements=ELEMENTS, self_weight=False))
    system.add(fs.Pin(deck.start))
    system.add(fs.Roller(deck.end))
    system.add(fs.SprungMass(deck, mass=MASS, stiffness=SPRING, travel=fs.Travel(speed=SPEED)))
    result = fs.transient(system, duration=SPAN / SPEED, step=STEP, record=[deck.at(SPAN / 2)])
    return -result.displacement(deck.at(SPAN / 2))[:, 1].min()


def exudyn():
    """ANCF elements and a joint that slides along them, so that no Python runs in a step."""
    import exudyn as exu
    from exudyn import itemInterface as item

    container = exu.SystemContainer()
    mbs = container.AddSystem()

    def coordinate(node, number):
        return mbs.AddMarker(item.MarkerNodeCoordinate(nodeNumber=node, coordinate=number))

    ground = coordinate(mbs.AddNode(item.NodePointGround()), 0)
    nodes = [
        mbs.AddNode(item.NodePoint2DSlope1(referenceCoordinates=[i * LENGTH, 0, 1, 0])) for i in range(ELEMENTS + 1)
    ]
    section = {"length": LENGTH, "massPerLength": DENSITY, "bendingStiffness": EI, "axialStiffness": EI}
    cables = [mbs.AddObject(item.ObjectANCFCable2D(nodeNumbers=nodes[i : i + 2], **section)) for i in range(ELEMENTS)]
    for node, number in ((nodes[0], 0), (nodes[0], 1), (nodes[-1], 1)):
        mbs.AddObject(item.CoordinateConstraint(markerNumbers=[ground, coordinate(node, number)]))
    wheel = mbs.AddNode(item.NodePoint2D(initialVelocities=[SPEED, 0]))
    mbs.AddObject(item.MassPoint2D(mass=1e-3, nodeNumber=wheel))
    body = mbs.AddNode(item.Node1D())
    mbs.AddObject(item.Mass1D(mass=MASS, nodeNumber=body))
    mbs.AddObject(
        item.CoordinateConstraint(markerNumbers=[ground, coordinate(wheel, 0)], offset=SPEED, velocityLevel=True)
    )
    ends = [coordinate(wheel, 1), coordinate(body, 0)]
    mbs.AddObject(item.CoordinateSpringDamper(markerNumbers=ends, stiffness=SPRING))
    mbs.AddLoad(item.LoadCoordinate(markerNumber=ends[0], load=-MASS * G))
    under = [mbs.AddMarker(item.MarkerBodyCable2DCoordinates(bodyNumber=cable)) for cable in cables]
    place = mbs.AddNode(item.NodeGenericData(initialCoordinates=[0, 0], numberOfDataCoordinates=2))
    joint = item.ObjectJointSliding2D(
        markerNumbers=[mbs.AddMarker(item.MarkerNodePosition(nodeNumber=wheel)), under[0]],
        slidingMarkerNumbers=under,
        slidingMarkerOffsets=[i * LENGTH for i in range(ELEMENTS)],
        nodeNumber=place,
    )
    mbs.AddObject(joint)
    quantity = exu.OutputVariableType.Displacement
    sensor = mbs.AddSensor(
        item.SensorNode(nodeNumber=nodes[ELEMENTS // 2], outputVariableType=quantity, storeInternal=True)
    )
    mbs.Assemble()
    settings = exu.SimulationSettings()
    settings.timeIntegration.numberOfSteps = STEPS - 1  # Its joint can't reach the very end.
    settings.timeIntegration.endTime = (STEPS - 1) * STEP
    settings.timeIntegration.verboseMode = 0
    settings.timeIntegration.newton.useModifiedNewton = True
    settings.timeIntegration.newton.relativeTolerance = 1e-5
    settings.linearSolverType = exu.LinearSolverType.EigenSparse
    settings.solutionSettings.writeSolutionToFile = False
    settings.solutionSettings.sensorsWritePeriod = STEP
    mbs.SolveDynamic(settings)
    return -mbs.GetSensorStoredData(sensor)[:, 2].min()


def hermite(step):
    """The element under the wheel, and its four shape functions there."""
    place = SPEED * STEP * step / LENGTH
    element = min(int(place), ELEMENTS - 1)
    z = place - element
    return element, (1 - z * z * (3 - 2 * z), LENGTH * z * (1 - z) ** 2, z * z * (3 - 2 * z), LENGTH * z * z * (z - 1))


def openseespy():
    """The beam is factored once. It has no moving contact, so the vehicle is stepped beside it, explicitly."""
    import openseespy.opensees as ops

    build_span(ops, SPAN, EI, DENSITY, ELEMENTS)
    ops.timeSeries("Constant", 1)
    choose_newmark(ops)
    body = speed = under = before = sag = 0.0
    for step in range(1, STEPS + 1):
        element, shapes = hermite(step)
        body += STEP * speed
        spring = SPRING * (body - 2 * under + before)
        speed -= STEP * spring / MASS
        force = spring - MASS * G
        ops.pattern("Plain", 1, 1)
        ops.load(element, 0.0, force * shapes[0], force * shapes[1])
        ops.load(element + 1, 0.0, force * shapes[2], force * shapes[3])
        ops.analyze(1, STEP)
        ops.remove("loadPattern", 1)
        nodal = ops.nodeDisp(element)[1:] + ops.nodeDisp(element + 1)[1:]
        before, under = under, sum(n * w for n, w in zip(shapes, nodal, strict=True))
        sag = max(sag, -ops.nodeDisp(ELEMENTS // 2, 2))
    return sag


def script():
    """Newmark's method with one banded Cholesky factor, and the vehicle as a border."""
    from scipy import linalg, sparse

    h, size = LENGTH, 2 * ELEMENTS + 2
    scale = np.outer([1, h, 1, h], [1, h, 1, h])
    bending = EI / h**3 * scale * [[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]
    inertia = DENSITY * h / 420 * scale * [[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]
    tangent, mass, rate = np.zeros((size, size)), np.zeros((size, size)), 4 / STEP**2
    for first in range(0, size - 2, 2):
        tangent[first : first + 4, first : first + 4] += bending + rate * inertia
        mass[first : first + 4, first : first + 4] += inertia
    tangent[[0, -2], [0, -2]] *= 1e12
    factor = linalg.cholesky_banded([np.pad(np.diag(tangent, k), (k, 0)) for k in (3, 2, 1, 0)])
    mass, series = sparse.csr_array(mass), 1 / SPRING + 1 / (rate * MASS)
    masses, loads, sag = np.zeros((3, size + 1)), np.zeros((size, 2), order="F"), 0.0
    x, v, a = masses
    for step in range(1, STEPS + 1):
        element, shapes = hermite(step)
        guess, here = x + STEP * v + a / rate, slice(2 * element, 2 * element + 4)
        loads[:, 0], loads[:, 1] = rate * (mass @ guess[:-1]), 0.0
        loads[here, 1] = shapes
        solved = linalg.lapack.dpbtrs(factor, loads)[0]
        free, flexibility = loads[here, 1] @ solved[here]
        spring = (guess[-1] - free + flexibility * MASS * G) / (series + flexibility)
        x[:-1], x[-1] = solved @ (1.0, spring - MASS * G), guess[-1] - spring / (rate * MASS)
        new = rate * (x - guess)
        v += STEP / 2 * (a + new)
        a[:] = new
        sag = max(sag, -x[ELEMENTS])
    return sag


def rows():
    contenders = {
        "femstring": (femstring, None),
        "Exudyn": (exudyn, None),
        "OpenSeesPy": (openseespy, 25),
        "SciPy script": (script, None),
    }
    for name, (run, target) in contenders.items():
        seconds, sag = best_time(run)
        yield "W2: a sprung mass on a span, 50 elements × 2,000 steps", name, seconds, abs(sag / SAG - 1), target
