"""The robot's own sensors, made from the true state alone, so that every physics engine has the same ones."""

from dogbench.sim.onboard.instruments import Instruments

__all__ = ["Instruments"]
