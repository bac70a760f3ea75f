"""Driving the real simulator from a test."""

import math

from dogbench.episode.action import checked
from dogbench.episode.observation import Observation
from dogbench.sim.simulator import Simulator
from dogbench.task.robot import LEG_JOINTS
from dogbench.task.task import CONTROL_PERIOD_S, Task
from task.layouts import ROBOT, scene, start

OPEN_FLOOR = scene(robot_start_pose=start(0, -40))
STRETCHED = (0.0,) * 6


def simulator(backend, where=OPEN_FLOOR, robot=ROBOT, seed=0):
    return Simulator(backend, Task(where, robot), seed)


def drive(sim, action, seconds):
    """The state after each control period. ``action`` may be a function of the period's number."""
    periods = range(round(seconds / CONTROL_PERIOD_S))
    return [sim.step(checked(action(period) if callable(action) else action)) for period in periods]


def observe(sim, period):
    pose, twist, _, joints, bottles, touches, _ = sim.state
    return Observation.of(period * CONTROL_PERIOD_S, pose, twist, joints, touches.feet, bottles, touches.grips)


def legs(values):
    return dict(zip(LEG_JOINTS, values, strict=False))


def tilt_deg(pose):
    return math.degrees(2 * math.asin(min(1.0, math.hypot(*pose[3:5]))))
