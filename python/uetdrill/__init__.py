"""Ultra Ethernet for testbenches: decode and build frames, check a device, run the model.

This is a thin layer over libuetdrill, and the contracts of <uetdrill/kit.h> hold here too. Times
are nanoseconds on the caller's clock. Whatever the library refuses raises `Error`.
"""

from uetdrill._library import Error
from uetdrill.checker import Checker, Exercised, Finding, Result, Status
from uetdrill.frames import MAX_FRAME, PROFILE_REGION, End, Packet, Setup
from uetdrill.peer import Completion, Peer

__all__ = [
    "MAX_FRAME",
    "PROFILE_REGION",
    "Checker",
    "Completion",
    "End",
    "Error",
    "Exercised",
    "Finding",
    "Packet",
    "Peer",
    "Result",
    "Setup",
    "Status",
]
