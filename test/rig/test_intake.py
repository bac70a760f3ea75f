import math
import struct
from contextlib import closing

import pytest

import offline_rig as rig
from dogbench.bags.packer import header, serialise
from dogbench.bags.vendors import LOW_STATE, SPORT_STATE
from dogbench.rig.intake import Intake
from dogbench.rig.senses import Anchor
from dogbench.rig.sport import Call
from dogbench.rig.twin import Twin
from dogbench.sim.bullet import Bullet
from dogbench.task.profile import Profile, load_profile
from dogbench.task.robot import load_robot
from dogbench.task.task import Task

NOW_NS = rig.HOST_NS


@pytest.fixture(scope="module")
def delivery():
    setup = rig.setup_of(31)
    return setup, *rig.delivery(setup)


def test_bursty_delivery_moves_the_score_by_less_than_its_limit(delivery):
    smooth, stalled = rig.scored(*delivery), rig.scored(*delivery, rig.bursty)
    assert (smooth.outcome, smooth.source, smooth.notes) == ("delivered", "emulated", ())
    assert None not in smooth.metrics.values()
    assert stalled.score == pytest.approx(smooth.score, abs=0.005)
    assert stalled.measures.mean_jerk_m_s3 == pytest.approx(smooth.measures.mean_jerk_m_s3, rel=0.02)


def test_odometry_and_a_referee_score_nearly_as_motion_capture_does(delivery):
    _, sent, types, ruling = delivery
    own = [message for message in sent if "mocap" not in message[0]]
    by_referee, tracked = rig.scored(rig.setup_of(31, "go2_piper"), own, types, ruling), rig.scored(*delivery)
    assert (by_referee.outcome, "referee" in by_referee.reason) == ("delivered", True)
    assert by_referee.measures.path_length_m == pytest.approx(1.03 * tracked.measures.path_length_m, rel=0.02)


def test_agent_sees_the_true_state_through_the_vendors_messages():
    setup = rig.setup_of(3)
    intake = Intake(setup.rig, setup.robot)
    with closing(Bullet()) as backend:
        twin = Twin(backend, setup.rig, Task(setup.scene, setup.robot))
        twin.dog.stance = "balancing"
        twin.dog.call(Call.Move, '{"x": 0.3, "y": 0, "z": 0.5}', 0.0)
        seen = []
        for _ in range(100):
            rig.feed(intake, twin.telemetry.types, twin.step(), twin.now_ns)
            seen.append(intake.senses.observation(0.0, Anchor(), 1))
        truth = backend.read()
    assert seen[-1].base_position_m == pytest.approx(truth.base_pose[:3], abs=0.002)
    assert abs(seen[-1].base_quat_xyzw @ truth.base_pose[3:]) == pytest.approx(1, abs=1e-6)
    assert seen[-1].bottle_positions_m[0] == pytest.approx(truth.bottles[0][:3], abs=0.002)
    assert seen[-1].joint_positions == pytest.approx(truth.joints[0], abs=1e-4)
    assert sum(o.base_velocity_m_s[0] for o in seen[38:]) / 62 == pytest.approx(0.3, abs=0.05)
    assert sum(o.base_angular_velocity_rad_s[2] for o in seen[38:]) / 62 == pytest.approx(0.5, abs=0.08)
    assert seen[-1].foot_forces_n.sum() == pytest.approx(9.81 * setup.robot.mass_kg)
    assert math.isnan(seen[-1].grip_forces_n[0])


def go2():
    return Intake(load_profile("go2"), load_robot("go2_piper"))


def test_low_state_is_read_at_the_published_offsets():
    data = bytearray(b"\0\1\0\0" + bytes(1176))
    struct.pack_into("<4f", data, 28, math.cos(0.2), math.sin(0.2), 0, 0)
    for motor in range(12):
        start = 84 + 48 * motor  # of q; the mode shares the four bytes before it
        struct.pack_into("<4f", data, start, motor, 100 + motor, 0, 200 + motor)
        data[start + 28] = 30 + motor
    data[1043] = 64
    struct.pack_into("<I", data, 1100, 5000)
    intake = go2()
    intake.feed("/lowstate", LOW_STATE, [bytes(data)], NOW_NS)
    senses = intake.senses
    assert (senses.joints["FR_hip_joint"], senses.joints["RL_calf_joint"]) == ((0, 100, 200), (11, 111, 211))
    assert (senses.battery_percent, senses.motors_c["FL_hip_joint"]) == (64, 33)
    assert senses.tilt_deg == pytest.approx(math.degrees(0.4), abs=1e-4)
    assert all(map(math.isnan, senses.foot_forces_n))


def test_both_lengths_keep_their_order_and_rubbish_is_counted():
    def state(n):
        fields = {
            "stamp": {"sec": 9, "nanosec": n * 10**6},
            "position": [n, 0, 0],
            "imu_state": {"quaternion": [1, 0, 0, 0]},
        }
        return serialise(SPORT_STATE, fields) + bytes(280 * (n % 2))

    intake = go2()
    assert [len(state(n)) for n in (0, 1)] == [236, 516]
    out = intake.feed("/sportmodestate", SPORT_STATE, [*map(state, range(6)), b"\0\1\0\0abc"], NOW_NS)
    assert [t_ns - NOW_NS for _, t_ns, _ in out] == [n * 10**6 for n in range(-5, 1)]
    assert (intake.senses.poses["base"].values[0], intake.malformed["/sportmodestate"]) == (5, 1)


def test_tag_on_tf_is_a_bottle_and_a_lost_one_is_silence():
    def tf(child, w, t_ns):
        transform = {"translation": {"x": 1.0}, "rotation": {"w": w}}
        entry = {"header": header(t_ns, "camera"), "child_frame_id": child, "transform": transform}
        return serialise("tf2_msgs/msg/TFMessage", {"transforms": [entry]})

    frames = {"camera": {"position": [0, 0, 2], "orientation": [0, math.sqrt(0.5), 0, math.sqrt(0.5)]}}
    intake = Intake(Profile(name="tags", topics={"base": "odom", "bottle": "tf:flask"}, frames=frames), None)
    messages = [tf("chair", 1.0, 1), tf("flask", 1.0, 2), tf("flask", 0.0, 3), tf("flask", math.nan, 4)]
    assert [role for role, _, _ in intake.feed("/tf", "tf2_msgs/msg/TFMessage", messages, NOW_NS)] == ["bottle"]
    assert intake.senses.poses["bottle"].frame == "map"
    assert intake.senses.poses["bottle"].values[:3] == pytest.approx([0, 0, 1])


@pytest.mark.parametrize(
    ("axes", "buttons", "is_touch"),
    [([0.02, 1], [0], False), ([0.5, 1], [0], True), ([0, -1], [0], True), ([0, 1], [1], True)],
)
def test_joystick_is_touched_when_it_leaves_its_rest(axes, buttons, is_touch):
    intake, kind = Intake(Profile(name="pad", sensors={"remote": "joy"}), None), "sensor_msgs/msg/Joy"
    for fields in ({"axes": [0, 1], "buttons": [0]}, {"axes": axes, "buttons": buttons}):
        intake.feed("/joy", kind, [serialise(kind, fields)], NOW_NS)
    assert bool(intake.senses.remote_ns) == is_touch
