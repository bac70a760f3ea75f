"""The condition for speaking in a robot's DDS domain, on a robot's topics: that no robot can hear."""

import socket
import sys

INTERFACE, DOMAIN = "lo", 0


def require_loopback_only():
    if others := [name for _, name in socket.if_nameindex() if name != INTERFACE]:
        sys.exit(f"refusing to run where {', '.join(others)} could lead to a robot; `make interop` isolates the check")
