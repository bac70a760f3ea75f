"""Episodes made from analytic motions, for the ``basic`` scene and the ``reference`` robot.

A motion is a function from times (n,) in seconds to values (n, ...). ``episode()`` samples a fair delivery, and each
of its arguments replaces one part of that story.
"""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from dogbench.episode.episode import Contacts, Episode, Event, Imu, Joints, Poses
from dogbench.episode.setup import Setup
from dogbench.task.profile import load_profile
from dogbench.task.robot import JOINTS, load_robot
from dogbench.task.rules import load_rules
from dogbench.task.scene import Scene, load_scene

STANDING_M = 0.55
START, AT_SOURCE, AT_DESTINATION = (1.5, 0.0, STANDING_M), (0.9, 1.3, STANDING_M), (2.1, 1.3, STANDING_M)
SOURCE, OVER_SOURCE = (0.0, 2.0, 0.9), (0.0, 2.0, 1.0)
DESTINATION, OVER_DESTINATION = (2.7, 1.9, 0.9), (2.7, 1.9, 1.0)
GRIP_S, SET_DOWN_S, RELEASE_S, CONFIRMED_S, END_S = 4.0, 10.0, 10.5, 11.5, 13.0
WALK = ((0, START), (3, AT_SOURCE), (6, AT_SOURCE), (9, AT_DESTINATION))
LIFT = ((4.5, SOURCE), (5.5, OVER_SOURCE), (6, OVER_SOURCE))
CARRY = (*LIFT, (9, OVER_DESTINATION), (SET_DOWN_S, DESTINATION))
EVIDENCE = ("contacts", "gripper", "poses")
POWER_W = 90.0


def ns(seconds):
    return round(seconds * 1e9)


def stamps(end_s, rate_hz):
    return np.round(np.arange(int(end_s * rate_hz + 1e-6) + 1) * (1e9 / rate_hz)).astype(np.int64)


def through(*keys):
    """A minimum-jerk motion that rests at each (time, value), before the first and after the last."""

    def motion(t):
        values = np.multiply.outer(np.ones_like(t), keys[0][1])
        for (begin_s, before), (end_s, after) in pairwise(keys):
            u = np.clip((t - begin_s) / (end_s - begin_s), 0, 1)
            values += np.multiply.outer(u**3 * (10 - 15 * u + 6 * u * u), np.subtract(after, before))
        return values

    return motion


def still(value):
    return through((0, value))


def during(*spans):
    """True from the start of each (start, end) up to its end."""
    return lambda t: sum(((t >= begin) & (t < end) for begin, end in spans), np.zeros(len(t))) > 0


def trotting(motion, amplitude_m=0.004, stride_hz=2.8):
    """The motion with a gait's wobble, a circle with a jerk of amplitude * (2 pi stride)^3, while it travels."""

    def wobbling(t):
        speed = np.linalg.norm(motion(t + 0.005) - motion(t - 0.005), axis=1) / 0.01
        phase = 2 * np.pi * stride_hz * t
        circle = np.column_stack([np.cos(phase), np.sin(phase), np.zeros_like(t)])
        return motion(t) + amplitude_m * np.tanh(speed / 0.1)[:, None] * circle

    return wobbling


def rolled(degrees):
    """Quaternions (n, 4) of rolls about x."""
    half = np.radians(degrees) / 2
    return np.column_stack([np.sin(half), np.zeros_like(half), np.zeros_like(half), np.cos(half)])


@cache
def _basic():
    return Setup(rules=load_rules(), profile=load_profile(), scene=load_scene("basic"), robot=load_robot("reference"))


def setup(**changes):
    return _basic().model_copy(update=changes)


def scene(objects=None, deliveries=None, **success_conditions):
    """The basic scene with objects added or replaced, other deliveries or other success conditions."""
    data = _basic().scene.model_dump()
    data["objects"] |= objects or {}
    data["deliveries"] = deliveries or data["deliveries"]
    data["success_conditions"] |= success_conditions
    return Scene.model_validate(data)


def poses(t_ns, motion, roll_deg=None, frame="map"):
    t = t_ns / 1e9
    return Poses(t_ns, motion(t), rolled(roll_deg(t) if roll_deg else np.zeros_like(t)), frame)


def joints(t_ns, gripping=None):
    """The 18 leg and arm joints share ``POWER_W``. Without ``gripping`` (n,), the fingers are not reported."""
    position, velocity, effort = (np.zeros((len(t_ns), len(JOINTS))) for _ in range(3))
    velocity[:, :18], effort[:, :18] = 2.0, POWER_W / 36 * np.resize([1, -1], 18)
    if gripping is None:
        return Joints(t_ns, position[:, :18], velocity[:, :18], effort[:, :18], JOINTS[:18])
    position[:, 18:] = np.where(gripping, 0.05, 0.075)[:, None]
    return Joints(t_ns, position, velocity, effort, JOINTS)


def contacts(t_ns, gripping, collision_n=None, trunk_n=None, person_n=None):
    """``gripping`` is (n, bottles), and the forces are motions."""
    t = t_ns / 1e9
    dt = np.diff(t, prepend=2 * t[0] - t[1]) if len(t) > 1 else np.full(len(t), 0.02)
    other, trunk, person = (force(t) * 1.0 if force else np.zeros_like(t) for force in (collision_n, trunk_n, person_n))
    total = other + trunk + person
    feet, grips = np.outer(dt, [110.0] * 4), gripping * 80.0 * dt[:, None]
    return Contacts(t_ns, feet, grips, total * dt, trunk * dt, person * dt, total)


def mark(time_s, kind, **fields):
    return Event(ns(time_s), kind, **fields)


def episode(
    *,
    base=None,
    roll_deg=None,
    bottle=None,
    bottle_tilt_deg=None,
    grip=None,
    more_bottles=(),
    evidence="contacts",
    marks=(),
    end_s=END_S,
    cause="stopped",
    rate_hz=50,
    setup=None,
    **forces_n,
):
    """By default a fair delivery: gripped at 4 s, set down at 10 s, released at 10.5 s, and stopped at 13 s.

    ``evidence`` of the grip is ``contacts``, the ``gripper`` joint alone, or ``poses`` alone. ``more_bottles`` holds
    (motion, grip) pairs. ``forces_n`` are those of ``contacts()``. With no ``cause``, there is no start or stop event.
    """
    t_ns = stamps(end_s, rate_hz)
    bottles = [(bottle or through(*CARRY), grip or during((GRIP_S, RELEASE_S))), *more_bottles]
    gripping = np.column_stack([held(t_ns / 1e9) for _, held in bottles])
    trunk = poses(t_ns, base or through(*WALK), roll_deg)
    return Episode(
        setup=setup or _basic(),
        base=trunk,
        joints=(joints(t_ns, None if evidence == "poses" else gripping.any(axis=1)),),
        imu=Imu(t_ns, trunk.quat_xyzw),
        contacts=contacts(t_ns, gripping, **forces_n) if evidence == "contacts" else None,
        bottles={i: poses(t_ns, motion, None if i else bottle_tilt_deg) for i, (motion, _) in enumerate(bottles)},
        events=(mark(0, "start"), *marks, mark(end_s, "stop", cause=cause)) if cause else tuple(marks),
    )


def idle(**changes):
    return episode(**{"base": still(START), "bottle": still(SOURCE), "grip": during(), **changes})


def each_series(recorded, change):
    return replace(
        recorded,
        base=recorded.base and change(recorded.base),
        joints=tuple(map(change, recorded.joints)),
        imu=recorded.imu and change(recorded.imu),
        contacts=recorded.contacts and change(recorded.contacts),
        bottles={index: change(series) for index, series in recorded.bottles.items()},
    )


def noisy(recorded, sigma_m=0.001, seed=0):
    """With white noise on each coordinate of the base and the bottles."""
    generator = np.random.default_rng(seed)

    def shaken(series):
        if not isinstance(series, Poses):
            return series
        return replace(series, position_m=generator.normal(series.position_m, sigma_m))

    return each_series(recorded, shaken)


def shifted(recorded, offset_ns):
    moved = each_series(recorded, lambda series: replace(series, t_ns=series.t_ns + offset_ns))
    return replace(moved, events=tuple(replace(event, t_ns=event.t_ns + offset_ns) for event in recorded.events))


def stopped_at(recorded, time_s, cause="judged"):
    """What a recorder that was stopped at that time would hold."""
    kept = each_series(recorded, lambda series: series.rows(series.t_ns <= ns(time_s)))
    events = [event for event in recorded.events if event.t_ns <= ns(time_s) and event.kind != "stop"]
    return replace(kept, events=(*events, mark(time_s, "stop", cause=cause)))


def without(series, begin_s, end_s):
    """The series with a gap."""
    return series.rows((series.t_ns <= ns(begin_s)) | (series.t_ns >= ns(end_s)))
