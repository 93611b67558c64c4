"""How a coupled train's cost grows with its wheels, step for step. Every wheel is on the deck throughout."""

from timing import best_time

import femstring as fs

SPANS, SPAN, STEPS, STEP = 30, 25.0, 2000, 5e-4


def crossing(wheels):
    system = fs.System()
    section = {"EI": 4e10, "mass_per_length": 15e3, "elements": 4 * SPANS, "self_weight": False}
    deck = system.add(fs.Beam((0, 0), (SPANS * SPAN, 0), **section))
    system.add(fs.Pin(deck.start))
    for pier in range(1, SPANS + 1):
        system.add(fs.Roller(deck.at(pier * SPAN)))
    car = {"mass": 20e3, "inertia": 1e5, "wheelbase": 7, "stiffness": 2e6, "damping": 3e4, "wheel_mass": 1500}
    for number in range(wheels // 2):
        system.add(fs.HalfCar(deck, travel=fs.Travel(start=660 - 13 * number, speed=70), **car))
    return fs.transient(system, duration=STEPS * STEP, step=STEP, record=[deck.at(637.5)])


def figures():
    few, many = (best_time(lambda wheels=wheels: crossing(wheels))[0] for wheels in (10, 100))
    yield "Cost of a coupled train of 100 wheels against one of 10", f"{many / few:.1f}×", "12× at most"
