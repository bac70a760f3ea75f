import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dogbench.episode.action import Action
from dogbench.rig.clock import ClockMap
from dogbench.rig.firmware import DAMP, Go2, Piper
from dogbench.rig.gate import Hazards, Limiter
from dogbench.rig.placing import places
from dogbench.rig.senses import Pose, Senses
from dogbench.rig.sport import Call, failure
from dogbench.task.frames import quat_of_yaw
from dogbench.task.profile import load_profile
from dogbench.task.robot import ARM_JOINTS, FINGER_JOINTS, load_robot
from dogbench.task.scene import load_scene

PROFILE, ROBOT, LAB = load_profile("rehearsal"), load_robot("go2_piper"), load_scene("lab")
NOW_NS = 10**18
wild = st.floats(-1e30, 1e30)
actions = st.builds(Action, st.tuples(wild, wild, wild), st.none() | st.tuples(*[wild] * 6), st.none() | wild)


def put_arm(senses, angles, opening_m):
    senses.joints = {name: (angle, 0, 0) for name, angle in zip(ARM_JOINTS, angles, strict=True)}
    senses.joints |= dict.fromkeys(FINGER_JOINTS, (opening_m / 2, 0, 0))


def healthy():
    senses, clock = Senses(battery_percent=80, battery_ns=NOW_NS), ClockMap()
    clock.map([1], NOW_NS)
    senses.heard = dict.fromkeys(("base", "imu", "legs", "arm", "bottle"), ("/topic", clock))
    senses.poses = {"base": Pose((2, 0.9, 0.3, *quat_of_yaw(math.pi / 2)), "map")}
    senses.poses["bottle"] = Pose((*LAB.bottles[0].position, 0, 0, 0, 1), "map")
    put_arm(senses, ROBOT.arm.stowed_rad, 0.1)
    return senses


@settings(max_examples=60, deadline=None)
@given(st.lists(actions, min_size=1, max_size=30), st.booleans())
def test_no_command_passes_the_limits(wishes, is_blocked):
    senses = healthy()
    limiter, before = Limiter(PROFILE, ROBOT, senses), ROBOT.arm.stowed_rad
    for action in wishes:
        limiter.take(action)
        limiter.advance(0.02)
        assert all(abs(part) <= limit + 1e-9 for part, limit in zip(limiter.twist, (0.6, 0.4, 1.0), strict=True))
        assert limiter.gripper_m is None or 0 <= limiter.gripper_m <= 0.1
        angles = limiter.arm_rad or before
        for angle, was, at, (lower, upper) in zip(angles, before, senses.arm_rad, ROBOT.arm.ranges_rad, strict=True):
            assert lower - 1e-9 <= angle <= upper + 1e-9
            assert abs(angle - was) <= 1.5 * 0.02 + 1e-9
            assert abs(angle - at) <= 0.3 + 1e-9
        before = angles
        if not is_blocked:
            put_arm(senses, angles, 0.1)


@given(st.floats(0, 0.1), st.floats(0, 0.1))
def test_a_stop_and_the_next_arming_never_open_the_gripper(asked_m, measured_m):
    senses = healthy()
    put_arm(senses, ROBOT.arm.stowed_rad, measured_m)
    limiter = Limiter(PROFILE, ROBOT, senses)
    limiter.take(Action(arm_rad=[0.5] * 6, gripper_m=asked_m))
    assert limiter.holding(True) == (list(ROBOT.arm.stowed_rad), pytest.approx(min(asked_m, measured_m)))
    limiter.forget()
    limiter.advance(0.02)
    assert (limiter.arm_rad, limiter.gripper_m) == (None, pytest.approx(min(asked_m, measured_m)))


def test_an_input_that_the_rig_lacks_is_named():
    senses = healthy()
    assert not list(Hazards(PROFILE, senses).present(("arm",), NOW_NS))
    del senses.heard["bottle"], senses.heard["arm"]
    assert Hazards(load_profile("go2"), senses).missing(["bottle"], NOW_NS) == [
        "no bottle state is bound: see topics.bottle"
    ]
    (stop,) = Hazards(PROFILE, senses).present((), NOW_NS)
    assert stop.detail == "no arm state has come on lowstate+joint_states_single"


def test_frozen_pose_stops_a_walking_dog_only():
    senses = healthy()
    hazards, base = Hazards(PROFILE, senses), senses.poses["base"]
    for second, twist in enumerate([(0, 0, 0.5)] * 4 + [(0.3, 0, 0)] * 2):
        assert not list(hazards.under_way(base, LAB.area, twist, NOW_NS + second * 10**9))
    (stop,) = hazards.under_way(base, LAB.area, (0.3, 0, 0), NOW_NS + 6 * 10**9)
    assert (stop.cause, "has not changed" in stop.detail) == ("harness_error", True)


def test_operator_is_told_where_things_go_and_how_to_move_them():
    senses = healthy()
    assert list(map(str, places(LAB, senses, PROFILE.tolerances, NOW_NS))) == [
        "robot: x 2.00 m, y 0.90 m, facing 90°; in place",
        "water_bottle: on water_source, 0.60 m from its +x edge and 0.08 m from its -y edge; in place",
    ]
    senses.poses = {
        "base": Pose((1.5, 0.7, 0.3, 0, 0, 0, 1), "map"),
        "bottle": Pose((0.9, 2.48, 0.82, 0, 0, 0, 1), "map"),
    }
    assert [place.fault for place in places(LAB, senses, PROFILE.tolerances, NOW_NS)] == [
        "move it 0.50 m forwards and 0.20 m to its left, and turn it 90° to its left",
        "move it -0.10 m in x and +0.00 m in y",
    ]
    senses.poses["bottle"] = Pose((0, 0, 0, 0, 0, 0, 1), "world")
    assert "dogbench survey" in list(places(LAB, senses, PROFILE.tolerances, NOW_NS))[1].fault


def test_emulated_go2_has_the_quirks_of_the_real_one():
    dog, move = Go2(), '{"x": 0.5, "y": 0, "z": 0}'
    for call, at_s in ((Call.Version, 0), (Call.StandUp, 0), (Call.BalanceStand, 0.1)):
        assert (dog.call(call, "", at_s), dog.call(Call.Move, move, at_s), dog.twist) == (0, 0, (0, 0, 0))
    dog.call(Call.BalanceStand, "", 2), dog.call(Call.Move, move, 2), dog.call(Call.Version, "", 1000)
    assert dog.twist == (0.5, 0, 0)
    assert "refused its parameter" in failure(Call.Move, dog.call(Call.Move, "{}", 0))
    assert DAMP not in set(Call)


def test_emulated_piper_closes_its_gripper_as_the_real_one_does():
    arm, names = Piper(PROFILE, ROBOT), [f"joint{n}" for n in range(1, 7)]
    arm.enable(True)
    assert arm.gripper_m == 0
    arm.command(names, [1, 0, 0, 0, 0, 0, 0.08], [0] * 6 + [10]), arm.advance()
    assert (arm.gripper_m, arm.arm_rad[0]) == (0.08, pytest.approx(0.006))
    arm.command(names, [1, 0, 0, 0, 0, 0], []), arm.advance()
    assert (arm.gripper_m, arm.arm_rad[0]) == (0, pytest.approx(0.066))


def test_jaws_that_are_closing_stop_and_jaws_that_grip_squeeze_on():
    senses = healthy()
    limiter, held_m = Limiter(PROFILE, ROBOT, senses), []
    limiter.take(Action(gripper_m=0.0))
    for opening_m in (0.1, 0.096, 0.092, *[0.065] * 10):
        put_arm(senses, ROBOT.arm.stowed_rad, opening_m)
        limiter.advance(0.02)
        held_m.append(limiter.holding(True)[1])
    assert (held_m[2], held_m[3], held_m[-1]) == pytest.approx((0.082, 0.055, 0.0))
