"""W7: 30 kg lifts 100 kg through a 4:1 tackle, for 10,000 steps.

The error of W7 is the largest change in the cord's length that a contender reports, as a share of that length.
"""

import numpy as np
from timing import best_time

import femstring as fs

LOAD, COUNTERWEIGHT, STEPS, STEP = 100.0, 30.0, 10_000, 1e-4
LOAD_Y, COUNTERWEIGHT_Y = -3.0, -1.0
LENGTH = -4 * LOAD_Y - COUNTERWEIGHT_Y
RISE = 9.81 * (4 * COUNTERWEIGHT - LOAD) / (16 * COUNTERWEIGHT + LOAD) * (STEPS * STEP) ** 2 / 2
TURNS = 3


def ours():
    system = fs.System()
    load = system.add(fs.PointMass(mass=LOAD, position=(0, LOAD_Y), free=("y",)))
    weight = system.add(fs.PointMass(mass=COUNTERWEIGHT, position=(0, COUNTERWEIGHT_Y), free=("y",)))
    system.add(fs.Cord([weight, (0, 0), load, (0, 0), load, (0, 0)]))
    result = fs.transient(system, duration=STEPS * STEP, step=STEP)
    return result.displacement(load)[:, 1], result.displacement(weight)[:, 1]


def with_mujoco():
    """A spatial tendon at its limit, as stiff as the step allows. All the steps are one call, and nothing is kept."""
    import mujoco

    def body(name, y, mass):
        inertial = f'<inertial pos="0 0 0" mass="{mass}" diaginertia="1 1 1"/>'
        return f'<body pos="0 0 {y}"><joint type="slide" axis="0 0 1"/>{inertial}<site name="{name}"/></body>'

    path = "".join(f'<site site="{name}"/>' for name in ("weight", "top", "load", "top", "load", "top"))
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{STEP}" gravity="0 0 -9.81"><flag contact="disable"/></option>
          <worldbody>
            <site name="top"/>{body("load", LOAD_Y, LOAD)}{body("weight", COUNTERWEIGHT_Y, COUNTERWEIGHT)}
          </worldbody>
          <tendon>
            <spatial limited="true" range="0 {LENGTH}" solreflimit="{2 * STEP} 1" solimplimit="0.9999 0.9999 0.001">
              {path}
            </spatial>
          </tendon>
        </mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, nstep=STEPS)
    return data.qpos[:1], data.qpos[1:]


def with_exudyn():
    """A reeving system of springs, by the quickest explicit method, with a stiff cord. Nothing is kept."""
    import exudyn
    from exudyn import itemInterface as items

    container = exudyn.SystemContainer()
    system = container.AddSystem()
    nodes, markers = [], []
    for y, mass in ((LOAD_Y, LOAD), (COUNTERWEIGHT_Y, COUNTERWEIGHT)):
        nodes.append(system.AddNode(items.Rigid2D(referenceCoordinates=[0, y, 0])))
        body = system.AddObject(items.RigidBody2D(physicsMass=mass, physicsInertia=1, nodeNumber=nodes[-1]))
        markers.append(system.AddMarker(items.MarkerBodyRigid(bodyNumber=body)))
        system.AddLoad(items.Force(markerNumber=markers[-1], loadVector=[0, -9.81 * mass, 0]))
    load, weight = markers
    top = system.AddMarker(items.MarkerBodyRigid(bodyNumber=system.AddObject(items.ObjectGround())))
    system.AddObject(
        items.ReevingSystemSprings(
            markerNumbers=[weight, top, load, top, load, top],
            stiffnessPerLength=1e9,
            dampingPerLength=1e5,
            referenceLength=LENGTH,
            sheavesAxes=exudyn.Vector3DList([[0, 0, 1]] * 6),
            sheavesRadii=[0] * 6,
        )
    )
    system.Assemble()
    settings = exudyn.SimulationSettings()
    settings.timeIntegration.numberOfSteps, settings.timeIntegration.endTime = STEPS, STEPS * STEP
    settings.timeIntegration.verboseMode = 0
    settings.timeIntegration.explicitIntegration.computeEndOfStepAccelerations = False
    settings.solutionSettings.writeSolutionToFile = False
    system.SolveDynamic(settings, solverType=exudyn.DynamicSolverType.ExplicitEuler)
    return [np.array([system.GetNodeOutput(node, exudyn.OutputVariableType.Displacement)[1]]) for node in nodes]


def rows():
    for name, run, target in (("femstring", ours, None), ("MuJoCo", with_mujoco, 6), ("Exudyn", with_exudyn, None)):
        seconds, (load, weight) = best_time(run)
        if abs(load[-1] / RISE - 1) > 1e-3:
            raise RuntimeError(f"{name} raised the load by {load[-1]}, not {RISE}.")
        yield "W7: a 4:1 tackle, 10,000 steps", name, seconds, abs(4 * load + weight).max() / LENGTH, target
