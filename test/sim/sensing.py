"""A robot that stands in front of the basic scene's bottle, and its instruments."""

import math

from dogbench.sim.onboard import Instruments
from dogbench.sim.simulator import Simulator
from dogbench.task.task import CONTROL_PERIOD_S, Task
from task.layouts import ROBOT, scene, start

EVERYTHING = ("scan", "color", "depth")
FACING_THE_BOTTLE = start(0, 0.8, math.pi / 2)


def task(objects=None, track="onboard", robot=ROBOT, at=FACING_THE_BOTTLE, **conditions):
    return Task(scene(objects, robot_start_pose=at, conditions=conditions), robot, track=track)


def standing(backend, given):
    return Simulator(backend, given).state


def observed(given, states, inputs=EVERYTHING, seed=0):
    instruments = Instruments(given, seed, inputs)
    return [instruments.observe(period * CONTROL_PERIOD_S, state) for period, state in enumerate(states)]


def first(backend, given, seed=0):
    return observed(given, [standing(backend, given)], seed=seed)[0]
