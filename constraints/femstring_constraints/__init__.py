"""What joins and loads members and bodies: supports, joints, springs, contacts, vehicles and cords."""

from femstring_constraints.contact import MovingContact
from femstring_constraints.joints import Hinge, Link, Weld
from femstring_constraints.loads import Force, LineLoad, Moment, MovingForce
from femstring_constraints.masses import AttachedMass, MovingMass
from femstring_constraints.springs import Spring, TorsionSpring
from femstring_constraints.supports import Clamp, Drive, Pin, Roller

__all__ = [
    "AttachedMass",
    "Clamp",
    "Drive",
    "Force",
    "Hinge",
    "LineLoad",
    "Link",
    "Moment",
    "MovingContact",
    "MovingForce",
    "MovingMass",
    "Pin",
    "Roller",
    "Spring",
    "TorsionSpring",
    "Weld",
]
