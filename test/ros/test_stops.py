"""Every reason to stop a real dog, over DDS, seen on the vendors' own topics."""

import math
import signal
import time

import pytest
from geometry_msgs.msg import PoseStamped, Twist
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from water_delivery.srv import StopEpisode

from dogbench.episode.ruling import Ruling
from dogbench.rig.sport import Call
from dogbench.ros import qos
from programs import as_json, saved
from trial_day import STILL, Day

TURNING = (0.0, 0.0, 0.3)
DELIVERED = Ruling(("delivered",), (4.0,), 0)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    day = Day.rehearsing(tmp_path_factory.mktemp("day"), "--episodes", 40)
    day.watch(Bool, "/enable_flag")
    day.watch(PoseStamped, "truth/bottle")
    yield day
    day.end()
    assert set(day.calls()) <= set(Call), "Damp, or another call that is not ours, was sent"
    assert all(flag.data for flag in day.since("/enable_flag")), "a disabled arm falls"


@pytest.fixture
def day(shared):
    yield shared
    shared.twist, shared.attends, shared.habits = None, True, []
    shared.inject("none")
    shared.wait(0.3)
    if shared.status.phase in ("running", "settling", "ruling") or shared.status.gate != "disarmed":
        shared.ask(shared.desk.stop)
        shared.wait(0.3)
        if shared.status.phase in ("settling", "ruling"):
            shared.close_trial()


def test_nothing_moves_until_the_operator_arms_and_starts(day):
    day.shows("an offer", phase="offered", obstacles=[])
    day.twist = TURNING
    day.commands["arm/command"].publish(JointState(name=["arm_yaw"], position=[1.0]))
    day.wait(0.4)
    assert not day.calls()
    assert day.ask(day.desk.go) == (False, "the driver is not armed")
    agreed, warning = day.ask(day.desk.arm)
    assert (agreed, "GRIPPER WILL CLOSE" in warning, day.since("/enable_flag")) == (False, True, [])

    day.arm()
    day.wait(0.3)
    assert day.calls() == [Call.StandUp, Call.BalanceStand]
    assert not day.since("/joint_ctrl_single")
    day.insist(day.desk.stow)
    day.go()
    day.until(lambda: TURNING in day.moves(), "the twist")
    assert max(abs(command.position[0]) for command in day.since("/joint_ctrl_single")) < 0.01  # the old target is gone


def fall_silent(day):
    day.twist = None


def send_nan(day):
    day.send_twist(math.nan, 0, 0)


def command_joints(day):
    day.twist = None
    day.commands["joint/command"].publish(JointState(name=["FL_calf_joint"], position=[-2.0]))


def walk_away(day):
    day.twist = (-0.6, 0.0, 0.0)


def press_stop(day):
    day.desk.stop()


def end_the_episode(day):
    client = day.node.create_client(StopEpisode, "episode/stop")
    day.until(client.service_is_ready, "the service")
    client.call_async(StopEpisode.Request(detail="enough"))


def lose_the_operator(day):
    day.attends = False


def freeze_the_driver(day):
    day.signal("dog_driver", signal.SIGSTOP)
    day.stopped_at(time.monotonic())
    day.signal("dog_driver", signal.SIGCONT)


def freeze_the_watchdog(day):
    day.signal("watchdog", signal.SIGSTOP)
    day.stopped_at(time.monotonic())
    day.signal("watchdog", signal.SIGCONT)


def fault(name):
    return lambda day: day.inject(name)


CONDITIONS = {
    "stale command": (fall_silent, "agent_error", "no command came for 0.25 s"),
    "NaN": (send_nan, "agent_error", "NaN"),
    "joint level": (command_joints, "agent_error", "joint level are refused"),
    "bounds": (walk_away, "stopped", "left the scene's bounds"),
    "tilt": (fault("stumble"), ("stopped", "fell"), "the trunk tilts"),
    "battery": (fault("battery"), "harness_error", "the battery is at 9%"),
    "hot motors": (fault("heat"), "harness_error", "is at 91 °C"),
    "remote": (fault("remote"), "stopped", "the remote control was touched"),
    "stop service": (press_stop, "stopped", "by the operator"),
    "end of the episode": (end_the_episode, "stopped", "enough"),
    "heartbeat": (lose_the_operator, "harness_error", "the operator's heartbeat was lost"),
    "frozen driver": (freeze_the_driver, "harness_error", "the driver was held up"),
    "frozen watchdog": (freeze_the_watchdog, "harness_error", "the watchdog has frozen"),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_condition_stops_the_dog_and_latches(day, name):
    cause, outcomes, words = CONDITIONS[name]
    day.begin(TURNING)
    since_s = time.monotonic()
    cause(day)
    day.stopped_at(since_s)
    day.twist, day.attends = TURNING, True
    if name != "tilt":
        day.inject("none")
    day.assert_stopped_for_good(since_s)
    day.shows("the gate closed", gate="disarmed")
    assert words in day.status.stop_reason
    result = day.close_trial()
    assert result["outcome"] in outcomes
    assert words in result["reason"]


def test_silent_robot_is_told_to_stop_until_it_answers(day):
    day.begin(TURNING)
    since_s = time.monotonic()
    day.inject("silence")
    day.until(lambda: "StopMove had no answer" in day.status.stop_reason, "the unanswered stop reported")
    assert "no fresh" in day.status.stop_reason
    assert day.calls(since_s).count(Call.StopMove) > 3
    assert day.close_trial()["outcome"] == "harness_error"
    assert not day.ask(day.desk.arm, True)[0]
    day.inject("none")
    day.until(lambda: "no answer" not in day.status.stop_reason, "the stop confirmed")
    day.assert_stopped_for_good(since_s)


@pytest.mark.parametrize(("kind", "topic", "words"), [(Twist, "cmd_vel", "new publisher"), (Clock, "/clock", "replay")])
def test_replay_or_simulation_cannot_command_an_armed_dog(day, kind, topic, words):
    day.begin(TURNING)
    since_s, player = time.monotonic(), day.node.create_publisher(kind, topic, qos.COMMAND)
    message = kind()
    if kind is Twist:
        message.linear.x = 0.25
    day.habits.append(lambda: player.publish(message))
    day.assert_stopped_for_good(since_s)
    assert set(day.moves(since_s)) <= {TURNING, STILL}
    assert words in day.close_trial()["reason"]
    if kind is Clock:
        assert words in day.ask(day.desk.arm, True)[1]
    day.habits.clear()
    day.node.destroy_publisher(player)


def test_commands_are_clamped_and_a_stop_holds_the_arm_and_the_grip(day):
    day.begin((0.0, 0.2, 50.0))
    since_s = time.monotonic()
    day.commands["gripper/command"].publish(Float64(data=-1.0))
    day.wait(0.8)
    began_s = time.monotonic()
    day.commands["arm/command"].publish(JointState(name=["arm_yaw"], position=[100.0]))
    day.until(lambda: day.since("/joint_ctrl_single")[-1].position[0] > 0.6, "the arm turn")
    assert time.monotonic() - began_s > 0.3  # at 1.5 rad/s, where the arm could do 3
    assert day.moves()[-1] == (0.0, 0.004, 1.0)
    assert all(0 < command.velocity[6] < 100 for command in day.since("/joint_ctrl_single"))

    day.ask(day.desk.stop)
    stopped_s = day.stopped_at(since_s)
    day.watch(JointState, "/joint_states_single", qos.NEWEST)
    day.wait(0.8)
    last, state = day.since("/joint_ctrl_single")[-1], day.since("/joint_states_single")[-1]
    assert not day.since("/joint_ctrl_single", stopped_s + 0.3)
    assert last.position[0] < 1.2
    assert list(state.position[:6]) == pytest.approx(list(last.position[:6]), abs=0.02)
    assert {command.position[6] for command in day.since("/joint_ctrl_single", since_s + 0.1)} == {0.0}
    day.taps.pop("/joint_states_single").close()


def test_hidden_bottle_stops_nothing_and_the_referee_stands_in(day):
    day.begin(TURNING)
    day.inject("occlusion")
    day.wait(1.0)
    assert day.status.gate == "armed"
    assert not day.since("truth/bottle", time.monotonic() - 0.6)
    since_s = time.monotonic()
    for kind in ("grasped", "dropped", "undo", "delivered"):
        assert day.ask(day.desk.mark, kind)[0]
    day.assert_stopped_for_good(since_s)
    assert not day.ask(day.desk.close_trial, Ruling(("delivered",)))[0]
    result = day.close_trial(DELIVERED)
    assert (result["outcome"], "referee" in result["reason"]) == ("delivered", True)
    assert result["measures"]["collision_impulse_n_s"] == 4.0


def test_every_trial_scores_from_its_bag_as_it_did_live(day):
    day.shows("an offer", phase="offered")
    assert as_json("score", "o", folder=day.folder) == saved(day.folder / "o")
    assert "were lost" not in str(saved(day.folder / "o"))
