"""Which topic plays which role."""

from dataclasses import replace

import numpy as np
import pytest

import foreign
import synthetic
from dogbench.bags.binding import parse_topics
from dogbench.bags.reading import read_episode
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.profile import load_profile
from foreign import but, delivery, figures, like, merged, odometry, only, pose_stamped, says, scored, story, tf

STORY = story()
T_NS = STORY.base.t_ns
IDLE = synthetic.poses(T_NS, synthetic.still(synthetic.START))
REST = but(delivery(), "/odom")


@pytest.fixture
def bag(tmp_path):
    return lambda *topics: foreign.write_mcap(tmp_path / "bag.mcap", merged(*topics))


@pytest.fixture
def profile(tmp_path):
    def loaded(text):
        (tmp_path / "rig.yaml").write_text(f"name: rig\n{text}")
        return load_profile(tmp_path / "rig.yaml")

    return loaded


def moved(poses, offset_m):
    return replace(poses, position_m=poses.position_m + offset_m)


def test_two_candidates_are_listed_with_the_option_that_chooses(bag):
    with pytest.raises(InputError, match=r"base could be /odom or /wheels; .*--topic base=/odom"):
        scored(bag(delivery(), odometry(IDLE, "/wheels")))


def test_topic_option_beats_the_profile_which_beats_the_type(bag, profile):
    path, wheels = bag(delivery(), odometry(IDLE, "/wheels")), profile("topics: {base: wheels}")
    assert scored(path, profile=wheels).measures.path_length_m == 0
    assert figures(scored(path, profile=wheels, topics={"base": "/odom"})) == like()


def test_silent_topic_is_no_candidate(tmp_path):
    path = foreign.write_rosbag2(tmp_path / "bag", delivery(), silent=[("/wheels", foreign.ODOMETRY)])
    assert figures(scored(path)) == like()


def test_naming_the_bottle_leaves_the_other_pose_topic_to_the_base(bag, profile):
    path = bag(REST, pose_stamped(STORY.base, "/mocap/dog"))
    assert figures(scored(path, topics={"bottle": "/mocap/bottle"})) == like()
    assert figures(scored(path, profile=profile("topics: {bottle: /mocap/bottle}"))) == like()


def test_role_can_be_left_out(bag):
    assert scored(bag(delivery()), topics={"joints": "none"}).measures.energy_j is None


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("base=/odon", "no topic /odon; did you mean '/odom'"),
        ("base=/imu", "/imu is sensor_msgs/msg/Imu"),
        ("base=/odom:base_link", "only a tf topic takes frames"),
        ("bsae=/odom", "did you mean 'base'"),
        ("/odom", "write ROLE=NAME"),
        ("bottle_2=/mocap/bottle", "the scene has 1 bottle"),
    ],
)
def test_wrong_topic_option_says_what_would_be_right(bag, option, words):
    with pytest.raises(InputError, match=words):
        scored(bag(delivery()[:40]), topics=parse_topics([option]))


def test_base_is_found_in_tf_among_other_frames(bag):
    path = bag(REST, tf(STORY.base, "map", "base_link"), tf(IDLE, "base_link", "lidar"))
    assert figures(scored(path, topics={"bottle": "/mocap/bottle"})) == like()


def test_tf_chain_is_composed_through_a_turned_static_link(bag):
    quarter = np.array([[0, 0, np.sqrt(0.5), np.sqrt(0.5)]])
    rig = replace(IDLE.rows(slice(1)), t_ns=np.array([-foreign.WALL_NS]), position_m=np.array([[1.0, 2, 0]]))

    def in_rig(poses):
        x, y, z = (poses.position_m - rig.position_m).T
        back = np.repeat(quarter * (1, 1, -1, 1), len(poses), axis=0)
        return replace(poses, position_m=np.column_stack([y, -x, z]), quat_xyzw=back)

    path = bag(
        but(REST, "/mocap/bottle"),
        tf(replace(rig, quat_xyzw=quarter), "map", "rig", "/tf_static"),
        tf(in_rig(STORY.base), "rig", "dog"),
        tf(in_rig(STORY.bottles[0]), "rig", "flask"),
    )
    assert figures(scored(path, topics={"base": "/tf:map:dog", "bottle": "/tf:flask"})) == like(abs=1e-5)


def test_bottle_and_base_may_share_tf_with_only_the_bottle_named(bag, profile):
    path = bag(but(REST, "/mocap/bottle"), tf(STORY.base, "map", "base_link"), tf(STORY.bottles[0], "map", "flask"))
    assert figures(scored(path, profile=profile("topics: {bottle: '/tf:flask'}"))) == like()


def bobbing_above(footprint):
    """The trunk's height is published faster than the place on the floor."""
    bob = synthetic.poses(synthetic.stamps(13, 110), lambda t: np.outer(0.55 + 0.005 * np.sin(9 * t), [0, 0, 1]))
    return tf(moved(footprint, (0, 0, -0.55)), "odom", "base_footprint"), tf(bob, "base_footprint", "base_link")


def test_slower_link_of_a_tf_chain_adds_no_jerk(bag):
    smooth = synthetic.episode(cause=None, rate_hz=20)
    chained, plain = score(read_episode(bag(*bobbing_above(smooth.base)))), score(replace(smooth, bottles={}))
    assert chained.measures.mean_jerk_m_s3 == pytest.approx(plain.measures.mean_jerk_m_s3, rel=0.05)


def test_gap_in_one_link_of_a_tf_chain_is_not_standing_still(bag):
    result = score(read_episode(bag(*bobbing_above(synthetic.without(STORY.base, 6, 9)))))
    assert result.measures.path_length_m is None
    assert says(result, "gap of 3.0")


@pytest.mark.parametrize(
    ("name", "words"),
    [("/tf:bose", "did you mean 'base'"), ("/tf:world:base", "no frame 'world' above"), ("/tf:a", "form a loop")],
)
def test_wrong_tf_frame_is_named(bag, name, words):
    few = IDLE.rows(slice(3))
    with pytest.raises(InputError, match=words):
        scored(bag(tf(few, "map", "base"), tf(few, "a", "b"), tf(few, "b", "a")), topics={"base": name})


def test_profile_places_a_tracker_frame_in_the_scene(bag, profile):
    tracked = pose_stamped(replace(moved(STORY.bottles[0], (-5, 0, -1)), frame="/vicon"), "/mocap/bottle")
    path = bag(but(delivery(), "/mocap/bottle"), tracked)
    assert figures(scored(path, profile=profile("frames: {/vicon: {position: [5, 0, 1]}}"))) == like()
    with pytest.raises(InputError, match="frames disagree"):
        scored(path)


def test_odometry_alone_is_unjudged_with_duration_path_and_jerk(bag):
    walk = synthetic.poses(T_NS, synthetic.through((0, (0, 0, 0)), (13, (3, 4, 0))), frame="odom")
    result = score(read_episode(bag(odometry(walk))))
    assert (result.outcome, result.score, result.measures.duration_s) == ("unjudged", None, 13)
    assert result.measures.path_length_m == pytest.approx(5, rel=0.01)
    assert 0 < result.measures.mean_jerk_m_s3 < 60 * 5 / 13**3  # the peak of a minimum-jerk motion


def test_delivery_is_not_judged_against_a_default_scene(bag):
    result = score(read_episode(bag(delivery())))
    assert (result.outcome, result.scene, result.robot) == ("unjudged", None, None)


def test_two_publishers_may_alternate_with_different_joints_and_orders(bag):
    (joints,) = STORY.joints
    legs, arm = foreign.joint_states(joints, range(12)), foreign.joint_states(joints, range(19, 11, -1))
    legs[::2] = foreign.joint_states(joints, range(11, -1, -1))[::2]
    assert figures(scored(bag(but(delivery(), "/joint_states"), legs, arm))) == like()


@pytest.mark.parametrize("effort", [[], [np.nan] * 20])
def test_efforts_that_are_not_reported_are_no_free_energy(bag, effort):
    joints = [replace(m, content=m.content | {"effort": effort}) for m in only(delivery(), "/joint_states")]
    result = scored(bag(but(delivery(), "/joint_states"), joints))
    assert (result.outcome, result.measures.energy_j, result.metrics["energy_efficiency"]) == ("delivered", None, None)


@pytest.mark.parametrize(("roll_deg", "falls"), [(0, 0), (80, 1)])
def test_planar_odometry_and_an_imu_with_gravity_on_y_show_only_real_falls(bag, roll_deg, falls):
    planar = replace(moved(STORY.base, (0, 0, -synthetic.STANDING_M)), frame="odom")
    tilted = replace(STORY.imu, quat_xyzw=synthetic.rolled(synthetic.through((7, 90), (8, 90 + roll_deg))(T_NS / 1e9)))
    assert score(read_episode(bag(odometry(planar), foreign.imu(tilted)))).measures.falls == falls
