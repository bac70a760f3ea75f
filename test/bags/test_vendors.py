"""Bags of the vendors' own topics give the figures of the true motion."""

import struct
from dataclasses import replace

import numpy as np
import pytest

import foreign
import synthetic
import unitree
from dogbench.bags.definitions import load_vendor, text_of
from dogbench.bags.export import export
from dogbench.bags.inventory import take_inventory
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.marks import Mark
from dogbench.task.profile import Profile, load_profile
from dogbench.task.robot import LEG_JOINTS
from foreign import WALL_NS, Message, but, delivery, figures, like, merged, only, restamped, says, scored, story
from programs import dogbench
from unitree import DELAY_NS, LOW, SPORT, go2, in_bursts, low_state, sport_state

S = 10**9
GO2 = load_profile("go2")
BOTTLE = only(delivery(), "/mocap/bottle")
TRUTH = score(story(rate_hz=100, evidence="poses"))


@pytest.fixture
def bag(tmp_path):
    def written(*topics, silent=()):
        return unitree.write_foxy(tmp_path / f"{len(list(tmp_path.iterdir()))}.db3", merged(*topics), silent)

    return written


def judged(path, profile=GO2, **overrides):
    """With no robot file, so that the legs alone give the energy."""
    return score(read_episode(path, Overrides(scene=synthetic.setup().scene, profile=profile, **overrides)))


def assert_true_to_life(result, jerk=0.01):
    measures, truth = result.measures, TRUTH.measures
    assert (result.outcome, measures.falls) == ("delivered", 0)
    assert measures.duration_s == pytest.approx(truth.duration_s, abs=0.05)
    assert measures.path_length_m == pytest.approx(truth.path_length_m, rel=1e-3)
    assert measures.mean_jerk_m_s3 == pytest.approx(truth.mean_jerk_m_s3, rel=jerk)
    assert measures.energy_j == pytest.approx(60 * measures.duration_s)
    assert [note.split(" ")[:2] for note in result.notes if not note.startswith("assumed")] == [
        ["no", "ideal"],
        ["no", "collision"],
    ]


def test_fixtures_have_the_published_sizes():
    assert [len(low_state(0)), *(len(sport_state(0, (0, 0, 0), long)) for long in (False, True))] == [1180, 236, 516]


def test_motors_feet_and_quaternions_come_out_in_our_order(bag):
    motors, quat = [(slot, slot + 20, slot + 40) for slot in range(12)], (0.8, 0.0, 0.6, 0.0)
    low = [
        Message("/lowstate", LOW, WALL_NS + n * 10**7, low_state(10 * n, motors, (0, 90, 5, 5), quat)) for n in range(3)
    ]
    sport = Message("/sportmodestate", SPORT, WALL_NS, sport_state(S, (1, 2, 3), quat_wxyz=quat))
    episode = read_episode(bag(low, [sport]), foreign.in_scene(profile=GO2))
    (joints,) = episode.joints
    columns, slots = [joints.names.index(name) for name in LEG_JOINTS], np.array([3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8])
    for values, more in ((joints.position, 0), (joints.velocity, 20), (joints.effort, 40)):
        assert values[0, columns].tolist() == (slots + more).tolist()
    assert (episode.contacts.feet_n_s[-1] > 0).tolist() == [True, False, False, False]
    assert episode.base.position_m.tolist() == [[1, 2, 3]]
    assert [*episode.base.quat_xyzw[0], *episode.imu.quat_xyzw[0]] == pytest.approx([0, 0.6, 0, 0.8] * 2)


@pytest.mark.parametrize("lengths", [(False,), (True,), (False, True)])
def test_old_bag_without_definitions_is_scored_at_either_length(bag, lengths):
    assert_true_to_life(judged(bag(go2(lengths=lengths), BOTTLE)))


@pytest.mark.parametrize("stored", ["none", "short", "long"])
def test_mcap_is_scored_whichever_definition_it_holds(tmp_path, stored):
    def definition(type_name):
        load_vendor("unitree_go")
        text, last = text_of(type_name), "foot_speed_body\n"
        if stored == "long" and type_name == SPORT:
            point = "".join(f"float32 {name}\n" for name in ("t_from_start", "x", "y", "yaw", "vx", "vy", "vyaw"))
            assert last in text
            text = text.replace(last, f"{last}PathPoint[10] path_point\n")
            text += f"{'=' * 80}\nMSG: unitree_go/PathPoint\n{point}"
        return "" if stored == "none" else text

    assert_true_to_life(judged(foreign.write_mcap(tmp_path / "bag.mcap", merged(go2(), BOTTLE), definition)))


@pytest.mark.parametrize("silent", [(), (("/lowstate", LOW), ("/sportmodestate", SPORT))])
def test_slow_topics_serve_when_the_fast_ones_are_absent_or_silent(bag, silent):
    result = judged(bag(go2((20, 20), "/lf"), BOTTLE, silent=silent))
    assert_true_to_life(result, jerk=0.05)
    assert result.metrics["motion_smoothness"] is not None


def test_fast_topics_are_preferred(bag):
    roles = take_inventory(bag(go2(), go2((20, 20), "/lf")), Overrides(profile=GO2)).roles
    assert (roles["base"], roles["joints"]) == ("/sportmodestate", "/lowstate")


@pytest.mark.parametrize("rates_hz", [(250, 100), (20, 20)])
@pytest.mark.parametrize("pace", [1 - 300e-6, 1, 1 + 300e-6])
def test_bursts_and_drift_leave_stamps_within_2_ms_and_the_score_alone(bag, rates_hz, pace):
    path = bag(go2(rates_hz, arrival=in_bursts, pace=pace), BOTTLE)
    episode = read_episode(path, Overrides(profile=GO2))
    for series, rate_hz in zip((episode.joints[0], episode.base), rates_hz, strict=True):
        assert np.abs(series.t_ns - WALL_NS - DELAY_NS - synthetic.stamps(13, rate_hz)).max() < 2e6
    assert judged(path).score == pytest.approx(judged(bag(go2(rates_hz), BOTTLE)).score, abs=2e-4)


def test_marks_may_give_unix_times(bag):
    times_s = {"start": 1, "grasped": 4, "delivered": 10}
    marks = [Mark(kind=kind, time_s=WALL_NS / S + time_s) for kind, time_s in times_s.items()]
    path = bag(go2(arrival=in_bursts))
    episode = read_episode(path, Overrides(profile=GO2, marks=marks))
    assert episode.base.position_m[0] == pytest.approx(unitree.TROT(np.ones(1))[0], abs=0.01)
    assert judged(path, marks=marks).measures.duration_s == pytest.approx(9)


def test_tracker_on_a_third_clock_joins_the_recorders(bag):
    assert_true_to_life(judged(bag(go2(), restamped(BOTTLE, lambda t: WALL_NS + t + 86_400 * S))))


@pytest.mark.parametrize("step_s", [-3600, 568 * 86_400])
def test_robots_clock_may_be_set_in_mid_bag(bag, step_s):
    def stepped(message):
        if message.type != SPORT or foreign.time_s(message) < 7:
            return message
        (sec,) = struct.unpack_from("<i", message.content, 4)
        return replace(message, content=message.content[:4] + struct.pack("<i", sec + step_s) + message.content[8:])

    base = read_episode(bag(map(stepped, go2())), Overrides(profile=GO2)).base
    assert np.abs(base.t_ns - WALL_NS - DELAY_NS - synthetic.stamps(13, 100)).max() < 1e6


def test_tick_that_stands_still_gives_way_to_the_recorder_with_a_note(bag):
    result = judged(bag([replace(m, content=low_state(0)) if m.type == LOW else m for m in go2()], BOTTLE))
    assert result.measures.energy_j == pytest.approx(60 * result.measures.duration_s)
    assert says(result, "/lowstate are unset")


def test_recording_of_a_slow_replay_keeps_the_robots_pace(bag):
    result = judged(bag(go2(arrival=lambda t_ns: 2 * t_ns)))
    assert result.measures.duration_s == pytest.approx(13, abs=0.01)
    assert says(result, "not recorded at the pace")


def test_missing_arm_is_a_note_unless_the_user_named_it(bag):
    path = bag(go2(), BOTTLE)
    result = judged(path, load_profile("go2_piper"))
    assert (result.score, says(result, "no joints from joint_states_single")) == (judged(path).score, True)
    with pytest.raises(InputError, match="no topic joint_states_single"):
        judged(path, topics={"joints": "lowstate+joint_states_single"})


@pytest.mark.parametrize("robot", [None, synthetic.setup().robot])
def test_piper_adds_its_energy_and_its_gripper(bag, robot):
    names, held = [*(f"joint{n}" for n in range(1, 7)), "gripper"], synthetic.during((4, 10.5))
    arm = []
    for t_ns in synthetic.stamps(13, 50).tolist():
        opening = 0.1 if held(np.array([t_ns / S]))[0] else 0.15
        content = {"name": names, "position": [0] * 6 + [opening], "velocity": [1] * 6, "effort": [5] * 7}
        content["header"] = foreign.header(WALL_NS + t_ns)
        arm.append(Message("/joint_states_single", foreign.JOINTS, WALL_NS + t_ns, content))
    result = judged(bag(go2(), BOTTLE, arm), load_profile("go2_piper"), robot=robot)
    assert result.measures.energy_j == pytest.approx(90 * result.measures.duration_s)
    assert [event.evidence for event in result.events] == [event.evidence for event in score(story()).events]


def test_go2s_own_pose_is_not_taken_for_the_bottle(bag):
    assert_true_to_life(judged(bag(go2(), BOTTLE, foreign.pose_stamped(story().base, "/utlidar/robot_pose"))))


def test_without_a_profile_vendor_topics_change_no_figure_and_get_a_hint(bag):
    result = scored(bag(but(delivery(), "/imu"), go2()))
    assert figures(result) == like()
    assert says(result, "to read /lowstate, /sportmodestate, give --profile go2")


def test_commands_hint_at_the_profile_and_show_the_lidar(bag, tmp_path):
    path = bag(go2(), [Message("/utlidar/cloud", "sensor_msgs/msg/PointCloud2", WALL_NS, b"junk")])
    refused = dogbench("score", path.name, folder=tmp_path)
    assert (refused.returncode, "--profile go2" in refused.stderr) == (2, True)
    assert "--profile go2" in take_inventory(path, Overrides()).notes[0]
    low, sport, cloud = take_inventory(path, Overrides(profile=GO2)).topics
    assert (low.roles, sport.roles, cloud.roles) == (("joints", "imu", "contacts"), ("base",), ("points",))
    assert (low.rate_hz, low.gaps, low.clock_offset_s) == (pytest.approx(250, abs=0.1), 0, None)
    assert sport.clock_offset_s == pytest.approx(568 * 86_400, abs=0.01)


def spot_feet(t_ns):
    feet = b"".join(struct.pack("<3dB7x", 0, 0, 0, contact) for contact in (1, 2, 2, 1))[:-7]
    return Message(
        "/spot/status/feet", "spot_msgs/msg/FootStateArray", WALL_NS + t_ns, struct.pack("<4BI4x", 0, 1, 0, 0, 4) + feet
    )


def champ_feet(t_ns):
    data = struct.pack("<4BiII4xI4B", 0, 1, 0, 0, *divmod(WALL_NS + t_ns, S), 1, 4, 1, 0, 0, 1)
    return Message("/foot_contacts", "champ_msgs/msg/ContactsStamped", WALL_NS + t_ns, data)


@pytest.mark.parametrize(
    ("name", "feet", "odometry"), [("spot", spot_feet, "/spot/odometry"), ("champ", champ_feet, "/odom")]
)
def test_other_dogs_feet_are_read_without_a_note(bag, name, feet, odometry):
    truth, profile = story(), load_profile(name)
    theirs = {ours: f"dog/{name}" for name, ours in profile.joint_names.items()}
    joints = replace(truth.joints[0], names=tuple(theirs.get(name, name) for name in truth.joints[0].names))
    topics = (foreign.odometry(truth.base, odometry), foreign.joint_states(joints), foreign.imu(truth.imu, "/imu/data"))
    path = bag(*topics, BOTTLE, map(feet, truth.base.t_ns.tolist()))
    episode = read_episode(path, foreign.in_scene(profile=profile))
    assert (episode.contacts.t_ns - WALL_NS).tolist() == truth.base.t_ns.tolist()
    assert (episode.contacts.feet_n_s[1] > 0).tolist() == [True, False, False, True]
    assert episode.notes == ("assumed that /mocap/bottle is the bottle",)
    assert figures(score(episode)) == like()


def lite3(*more):
    odometry = foreign.odometry(replace(story().base, frame=""), "/leg_odom2")
    return restamped([*odometry, *more], lambda t: 812 * S + t)


def test_lite3s_steady_clock_is_put_on_the_recorders(bag):
    path = bag(lite3(*foreign.imu(story().imu, "/imu/data")), BOTTLE)
    episode = read_episode(path, foreign.in_scene(profile=load_profile("lite3")))
    assert (episode.base.t_ns - WALL_NS).tolist() == story().base.t_ns.tolist()
    result = score(episode)
    assert (result.outcome, result.measures.falls, says(result, "clock")) == ("delivered", 0, False)


def test_lite3s_odometry_is_no_evidence_against_a_fall_even_in_a_replay(bag, tmp_path):
    profile = load_profile("lite3")
    episode = read_episode(bag(lite3(), BOTTLE), foreign.in_scene(profile=profile))
    export(episode, tmp_path / "copy", S)
    assert [score(one).measures.falls for one in (episode, read_episode(tmp_path / "copy"))] == [None, None]
    assert profile.relayed().yaw_only


def test_tracker_on_a_lite3_is_evidence(bag):
    tracked = foreign.pose_stamped(story(roll_deg=np.sin).base, "/dog")
    profile = Profile.model_validate({"name": "lab", "based_on": "lite3", "topics": {"base": "dog"}})
    assert scored(bag(tracked, BOTTLE), profile=profile).measures.falls == 0
