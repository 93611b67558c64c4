"""What the designer of a zip line or a ropeway reads off a result."""

from femstring.ropeways.envelopes import Clearance, Envelope, envelope
from femstring.ropeways.rides import Ride, ride

__all__ = ["Clearance", "Envelope", "Ride", "envelope", "ride"]
