from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

import synthetic as syn
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.profile import Placement

ORIGIN, YAW = (4.0, -2.0, 0.0), 2.0


def seen_from(poses, frame, origin=ORIGIN):
    back = Rotation.from_euler("z", -YAW)
    quat = (back * Rotation.from_quat(poses.quat_xyzw)).as_quat()
    return replace(poses, position_m=back.apply(poses.position_m - origin), quat_xyzw=quat, frame=frame)


def test_profile_places_a_frame_in_the_scene():
    origin = (4.0, -2.0, 1.5)
    profile = syn.setup().profile.model_copy(update={"frames": {"mocap": Placement(position=origin, yaw=YAW)}})
    recorded = syn.episode(setup=syn.setup(profile=profile))
    base, bottle = (seen_from(poses, "mocap", origin) for poses in (recorded.base, recorded.bottles[0]))
    result = score(replace(recorded, base=base, bottles={0: bottle}))
    assert (result.score, result.notes) == (approx(score(recorded).score), ())


@pytest.mark.parametrize("bottle_too", [False, True])
def test_odometry_is_anchored_to_the_start_pose_and_the_result_says_so(bottle_too):
    recorded = syn.episode()
    bottles = {0: seen_from(recorded.bottles[0], "odom")} if bottle_too else recorded.bottles
    result = score(replace(recorded, base=seen_from(recorded.base, "odom"), bottles=bottles))
    assert result.score == approx(score(recorded).score)
    assert any("assumed" in note and "'odom'" in note for note in result.notes)


def test_odometry_whose_height_starts_at_zero_is_no_fall():
    recorded = syn.episode()
    base = seen_from(recorded.base, "odom", (1.5, 0, syn.STANDING_M))
    base.position_m[:, 2] += 0.01 * np.sin(base.t_ns / 1e8)
    assert score(replace(recorded, base=base)).measures.falls == 0


@pytest.mark.parametrize(("frame", "outcome"), [("map", "stopped"), ("odom", "delivered")])
def test_reach_is_tested_only_within_one_frame(frame, outcome):
    drifting = syn.episode(base=syn.through((0, syn.START), (3, (1.5, -3, 0.55))))
    assert score(replace(drifting, base=replace(drifting.base, frame=frame))).outcome == outcome


@pytest.mark.parametrize("first_seen_s", [0, 0.9])
def test_bottle_that_begins_elsewhere_is_an_error_about_frames(first_seen_s):
    recorded = syn.episode()
    bottle = seen_from(recorded.bottles[0], "camera")
    with pytest.raises(InputError, match=r"'camera'.*frames"):
        score(replace(recorded, bottles={0: bottle.rows(bottle.t_ns >= syn.ns(first_seen_s))}))


def test_bottle_first_seen_in_the_hand_is_no_error():
    recorded = syn.episode()
    assert score(replace(recorded, bottles={0: recorded.bottles[0].rows(np.s_[375:])})).outcome == "delivered"
