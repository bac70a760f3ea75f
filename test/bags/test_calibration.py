"""A profile's corrections, against SciPy and against the motion from which a rig's readings were made."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import foreign
import synthetic
from dogbench.bags.calibration import Calibration, Transform, inverse
from dogbench.bags.corrections import append_correction
from dogbench.bags.export import export
from dogbench.bags.inventory import take_inventory
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode
from dogbench.episode.episode import Event, Joints
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.profile import Placement, Profile, load_profile
from dogbench.task.robot import ARM_JOINTS, FINGER_JOINTS, JOINTS
from foreign import figures, like, story

SEEDS = st.integers(0, 2**32 - 1)


def placement(random):
    return Placement(
        position=random.uniform(-3, 3, 3).tolist(),
        orientation=Rotation.from_quat(random.normal(size=4)).as_quat().tolist(),
    )


def matrices(position, quat_xyzw):
    position = np.atleast_2d(position)
    found = np.tile(np.eye(4), (len(position), 1, 1))
    found[:, :3, :3], found[:, :3, 3] = Rotation.from_quat(quat_xyzw).as_matrix(), position
    return found


def matrix(placed):
    return matrices(placed.position, placed.quat_xyzw)[0]


def test_marker_is_an_offset_in_the_tracked_bodys_axes():
    transform = Transform(Placement(position=(10, 0, 0), yaw=np.pi / 2), Placement(position=(1, 0, -0.5)))
    position, quat = transform(np.array([[2.0, 0, 1]]), Rotation.from_euler("z", [[90]], degrees=True).as_quat())
    assert [*position[0], *quat[0]] == pytest.approx([9, 2, 0.5, 0, 0, 1, 0])


@given(SEEDS)
def test_transform_is_the_product_of_three_matrices_at_any_length_of_quaternion(seed):
    random = np.random.default_rng(seed)
    outer, inner, position, quat = placement(random), placement(random), *(random.normal(size=(5, n)) for n in (3, 4))
    expected = matrix(outer) @ matrices(position, quat) @ matrix(inner)
    assert matrices(*Transform(outer, inner)(position, quat)) == pytest.approx(expected, abs=1e-9)


@given(SEEDS)
def test_inverse_is_the_inverse_matrix(seed):
    placed = placement(np.random.default_rng(seed))
    assert matrix(inverse(placed)) == pytest.approx(np.linalg.inv(matrix(placed)), abs=1e-9)


def mapped(profile, **angles):
    """Our position, velocity and effort by name, of joints that turn at 2 with an effort of 3."""
    row = np.array([list(angles.values())], float)
    joints = Calibration(profile).joints(Joints(np.zeros(1, int), row, row * 0 + 2, row * 0 + 3, tuple(angles)))
    assert list(joints.names) == sorted(joints.names)
    return dict(zip(joints.names, np.vstack([joints.position, joints.velocity, joints.effort]).T.tolist(), strict=True))


def test_spots_open_jaw_is_two_fingers_and_its_name_is_dropped():
    found = mapped(load_profile("spot"), **{"rex/arm_f1x": -1.57, "rex/arm_hr0": 0, "rex/rear_left_knee": -1.5})
    finger = pytest.approx([0.0875, -0.175 / 1.57, np.nan], nan_ok=True)
    assert found == {"RL_calf_joint": [-1.5, 2, 3], "rex/arm_hr0": [0, 2, 3], **dict.fromkeys(FINGER_JOINTS, finger)}


def test_standing_lite3_has_its_knees_bent_our_way():
    found = mapped(load_profile("lite3"), RB_Joint_1=-0.8, RB_Joint_2=1.6)
    assert (found["RR_thigh_joint"][0], found["RR_calf_joint"][0]) == (0.8, -1.6)


@given(SEEDS)
def test_joints_are_renamed_then_reversed_then_offset(seed):
    random = np.random.default_rng(seed)
    ours, (angles, offsets) = random.permutation(JOINTS).tolist(), random.uniform(-3, 3, (2, len(JOINTS))).tolist()
    theirs, signs = [f"j{number}" for number in range(len(ours))], random.choice([-1, 1], len(ours)).tolist()
    profile = Profile(
        name="rig",
        joint_names=dict(zip(theirs, ours, strict=True)),
        joint_offsets_rad=dict(zip(ours, offsets, strict=True)),
        reversed_joints=[name for name, sign in zip(ours, signs, strict=True) if sign < 0],
    )
    assert mapped(profile, **dict(zip(theirs, angles, strict=True))) == {
        name: pytest.approx([sign * angle + offset, sign * 2, sign * 3])
        for name, sign, angle, offset in zip(ours, signs, angles, offsets, strict=True)
    }


Y_UP = {"position": [1, 2, 0.1], "orientation": Rotation.from_euler("xz", [90, 30], degrees=True).as_quat().tolist()}
LEVEL = {"position": [-1, 0.5, 0.2], "yaw": 0.7}
FRAMES = {
    "level": ("mocap", {"mocap": LEVEL}),
    "oriented": ("mocap", {"mocap": Y_UP}),
    "oriented map": ("map", {"map": Y_UP}),
    "oriented beside a level map": ("mocap", {"mocap": Y_UP, "map": LEVEL}),
}


def rig(frames):
    return Profile(
        name="rig",
        topics={"base": "odom", "bottle": "mocap/bottle"},
        frames=frames,
        markers={
            "base": {"position": [0.1, 0, -0.1], "yaw": 0.3},
            "bottle": Y_UP | {"position": [0, -0.1, 0]},
            "imu": Y_UP,
        },
        joint_offsets_rad={"arm_elbow": 2.0},
        reversed_joints=ARM_JOINTS[:2],
        gripper={"joint": "jaw", "closed": 1, "open": -1, "opening_m": 0.2},
    )


def raw_episode(path, frame, profile):
    """The story as that rig would have recorded it, read back."""

    def tracked(poses, role):
        outer, inner = (np.linalg.inv(matrix(placed)) for placed in (profile.frames[frame], profile.markers[role]))
        seen = outer @ matrices(poses.position_m, poses.quat_xyzw) @ inner
        return replace(
            poses, position_m=seen[:, :3, 3], quat_xyzw=Rotation.from_matrix(seen[:, :3, :3]).as_quat(), frame=frame
        )

    truth = story()
    (joints,) = truth.joints
    position = np.column_stack([joints.position[:, :18], 1 - 20 * joints.position[:, 18]])
    joints = Joints(joints.t_ns, position, joints.velocity[:, :19], joints.effort[:, :19], (*JOINTS[:18], "jaw"))
    raw = replace(
        truth, base=tracked(truth.base, "base"), bottles={0: tracked(truth.bottles[0], "bottle")}, joints=(joints,)
    )
    return read_episode(foreign.write_mcap(path, foreign.recorded(raw)), foreign.in_scene(profile=profile))


@pytest.mark.parametrize("case", FRAMES)
def test_corrections_recover_the_true_motion_and_survive_a_replay(tmp_path, case):
    frame, frames = FRAMES[case]
    episode = raw_episode(tmp_path / "raw.mcap", frame, rig(frames))
    result = score(episode)
    assert figures(result) == like(rel=1e-6, abs=1e-4)
    assert result.events == score(story()).events
    export(episode, tmp_path / "copy", 10**9)
    assert score(read_episode(tmp_path / "copy")) == result


@pytest.fixture
def driven(tmp_path):
    """A bag as the driver records it for the rehearsal's rig."""
    profile = load_profile("rehearsal")
    setup = synthetic.setup(rig=profile, profile=profile.relayed()).model_dump_json(exclude_none=True)
    limits = foreign.events(synthetic.mark(0, "start", setup=setup), synthetic.mark(13, "stop", cause="stopped"))
    return foreign.write_mcap(tmp_path / "driven.mcap", foreign.merged(foreign.delivery(), limits))


def test_profile_that_the_driver_applied_is_not_applied_again(driven):
    result = score(read_episode(driven, Overrides(profile=load_profile("rehearsal"))))
    assert (result.outcome, result) == ("delivered", score(read_episode(driven)))


@pytest.mark.parametrize("profile", [load_profile("go2"), rig({}), Profile(name="survey", frames={"map": LEVEL})])
def test_another_rigs_profile_is_refused_for_a_bag_of_the_drivers(driven, profile):
    with pytest.raises(InputError, match=r"by the profile 'rehearsal'.*leave out --profile"):
        read_episode(driven, Overrides(profile=profile))


def test_rigs_profile_is_refused_for_a_simulated_bag():
    with pytest.raises(InputError, match="leave out --profile"):
        read_episode(foreign.OURS, Overrides(profile=load_profile("go2_piper")))


def test_info_counts_a_later_correction(tmp_path):
    export(replace(story(cause="stopped"), imu=None), tmp_path / "bag", 10**9)
    assert not take_inventory(tmp_path / "bag", Overrides()).metrics["collision_safety"]
    (start,) = read_episode(tmp_path / "bag").marks("start")
    append_correction(tmp_path / "bag", start, [Event(start.t_ns, "no_collision")], "from the video")
    assert take_inventory(tmp_path / "bag", Overrides()).metrics["collision_safety"]
