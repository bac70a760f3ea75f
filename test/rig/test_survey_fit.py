"""The survey's geometry, against rooms whose truth is known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogbench.rig.setups import rig_setups
from dogbench.rig.survey import documents, steps
from dogbench.rig.survey.fit import fit
from dogbench.rig.survey.points import MisfitError, Points
from dogbench.task.profile import Profile, load_profile
from dogbench.task.scene import Scene
from surveyed import DESTINATION, SOURCE, Lab, flat, pose

SETUP = rig_setups(load_profile("rehearsal"), "lab", "", "real").unvaried
SEEDS = st.integers(0, 2**32)


def readings_of(lab, scene=SETUP.scene):
    return {step.key: lab.reading(step) for step in steps.tracked_steps(scene, tracks_dog=True, has_odometry=True)}


def surveyed(readings, setup=SETUP):
    found = fit(Points(survey="", readings=readings), setup)
    profile = Profile.model_validate(documents.profile_document("rehearsal", setup.rig, found))
    return Scene.model_validate(documents.scene_document(setup.scene, found.room)), profile, found


def assert_recovered(lab, within_m, within_deg):
    scene, profile, _ = surveyed(readings_of(lab))
    lab.assert_is(scene, within_m)
    worst_m, worst_deg = lab.errors(profile)
    assert worst_m < within_m and worst_deg < within_deg


@given(SEEDS)
def test_exact_points_give_the_room_and_the_markers_exactly(seed):
    assert_recovered(Lab(seed), 0.0003, 0.01)


@given(SEEDS, st.floats(0, 0.0003))
def test_noisy_points_put_bottle_and_dog_back_within_a_few_millimetres(seed, noise_m):
    assert_recovered(Lab(seed, noise_m), 0.005, 0.5)


@pytest.mark.parametrize("roll", [0, 0.01, math.pi / 2, -math.pi / 2, math.pi])
def test_tracker_and_markers_may_have_any_axis_up(roll):
    lab = Lab(tracker=pose(turn=(roll, 0, 0)))
    lab.markers["bottle"] = pose((0, 0, 0.11), (0, roll, 0))
    assert_recovered(lab, 0.0003, 0.01)


def swap(lab, *pairs):
    for one, other in pairs:
        lab.truth[one], lab.truth[other] = lab.truth[other], lab.truth[one]


def corners(table):
    return [steps.corner(table, which) for which in steps.CORNERS]


def test_left_and_right_may_be_confused():
    lab, keys = Lab(), corners(DESTINATION)
    swap(lab, keys[:2], keys[2:])
    assert_recovered(lab, 0.0003, 0.01)


def test_odometry_mends_a_heading_that_was_set_by_eye():
    lab = Lab()
    for key in (steps.FACING, steps.REVERSED):
        lab.truth[key] = lab.truth[key] @ flat(0, 0, 0, math.radians(4))
    assert lab.errors(surveyed(readings_of(lab))[1])[1] < 0.2
    readings = readings_of(lab)
    readings[steps.WALKED] = readings[steps.WALKED].model_copy(update={"odometry": readings[steps.FACING].odometry})
    _, profile, found = surveyed(readings)
    assert lab.errors(profile)[1] == pytest.approx(4, abs=0.2) and "as exact as you stood it" in found.notes[0]


def test_every_bottle_gets_its_markers():
    data = SETUP.scene.model_dump(exclude_unset=True)
    data["objects"]["second"] = data["objects"]["water_bottle"] | {"position": (0.5, 2.48, 0.82)}
    scene = Scene.model_validate(data | {"deliveries": [{}, {"bottle": "second"}]})
    lab = Lab()
    lab.markers["bottle_2"] = pose((0.01, 0.02, 0.12), (1, 2, 0))
    keys = (steps.marker_keys(role, scene) for role in ("bottle", "bottle_2"))
    lab.truth |= {new: lab.truth[old] for old, new in zip(*keys, strict=True)}
    _, profile, _ = surveyed(readings_of(lab, scene), SETUP.model_copy(update={"scene": scene}))
    assert profile.markers["bottle_2"].position == pytest.approx(
        np.linalg.inv(lab.markers["bottle_2"])[:3, 3], abs=2e-4
    )


@pytest.mark.parametrize("quarters", range(4))
def test_scene_may_be_turned_and_its_tables_described_either_way(quarters):
    """The scene is turned as a whole, and its tables have their lengths along y."""
    turn = flat(0, 0, 0, 0.3 + quarters * math.pi / 2)
    data = SETUP.scene.model_dump(exclude_unset=True, exclude={"bounds"})
    for thing in (*data["objects"].values(), data["robot_start_pose"]):
        thing["position"] = (turn[:3, :3] @ thing["position"]).tolist()
    for name in (SOURCE, DESTINATION):
        data["objects"][name] |= {"yaw": 0.3 + (quarters - 1) * math.pi / 2, "dimensions": (0.6, 1.2, 0.72)}
    lab = Lab()
    lab.bounds = ([-9, 9], [-9, 9])
    lab.truth |= {key: lab.upright(flat(x, 0.6 * x)) for key, x in ((steps.NEAR_BOUND, -9), (steps.FAR_BOUND, 9))}
    scene, _, _ = surveyed(readings_of(lab), SETUP.model_copy(update={"scene": Scene.model_validate(data)}))
    x, y, _, length, depth, height = lab.tables[DESTINATION]
    assert scene.objects[DESTINATION].position == pytest.approx(turn[:3, :3] @ (x, y, 0), abs=3e-4)
    assert scene.objects[DESTINATION].dimensions == pytest.approx((depth, length, height), abs=3e-4)
    seat = (0.8, 2.78 - lab.tables[SOURCE][4] / 2, lab.tables[SOURCE][5] + 0.1)
    assert scene.bottles[0].position == pytest.approx(turn[:3, :3] @ seat, abs=3e-4)


def move(*keys, by=None, turn=None):
    def change(lab):
        for key in keys:
            lab.truth[key] = pose(by or (0, 0, 0)) @ lab.truth[key] @ pose(turn=turn or (0, 0, 0))

    return change


def copy(keys, others):
    return lambda lab: lab.truth.update({key: lab.truth[other] for key, other in zip(keys, others, strict=True)})


def mix_up(lab):
    back = np.linalg.inv(lab.truth[corners(SOURCE)[3]])
    swap(lab, *zip(corners(SOURCE), corners(DESTINATION), strict=True))
    for key in ("bottle turned", "bottle lying"):
        lab.truth[key] = lab.truth[corners(SOURCE)[3]] @ back @ lab.truth[key]


FAR = corners(DESTINATION)


@pytest.mark.parametrize(
    ("mistake", "words", "doubted"),
    [
        (move(FAR[2], by=(0.05, 0, 0)), "not a rectangle", FAR[2]),
        (lambda lab: swap(lab, FAR[1:3]), "not a rectangle", FAR[1]),
        (copy(FAR, FAR[:1] * 4), "not a rectangle", FAR[1]),
        (move(*FAR[2:], by=(0, 0, 0.04)), f"{DESTINATION} is not level", FAR[2]),
        (move(steps.AHEAD, by=(0, 0, 0.04)), "the floor is not level", steps.AHEAD),
        (move(*FAR, by=(0, 0, -0.9)), "not above the floor", FAR[0]),
        (move(FAR[0], turn=(0.3, 0, 0)), "leans by 17°", FAR[0]),
        (mix_up, "mixed up", FAR[0]),
        (copy(FAR, corners(SOURCE)), "taken twice", FAR[0]),
        (lambda lab: swap(lab, FAR[::2], FAR[1::2]), "not in front", FAR[0]),
        (copy(["bottle turned"], corners(SOURCE)[3:]), "turn by 0°", "bottle turned"),
        (move("bottle turned", by=(0.5, 0, 0)), "turned elsewhere", "bottle turned"),
        (copy(["bottle lying"], FAR[:1]), "not on its side", "bottle lying"),
        (move("bottle lying", by=(0, 0, -0.7)), "another height", "bottle lying"),
        (copy([steps.AHEAD], [steps.START]), "heading mark is 0.00 m", steps.AHEAD),
        (move(steps.FAR_BOUND, by=(3, 0, 0)), "outside the bounds", steps.FAR_BOUND),
        (move(steps.FAR_BOUND, by=(0, -2, 0)), "cannot reach", steps.FAR_BOUND),
        (move(steps.REVERSED, by=(0.1, 0, 0)), "disagree by 100 mm", steps.REVERSED),
        (move(steps.FACING, steps.REVERSED, turn=(0, 0, 0.3)), "off the line", steps.FACING),
        (move(steps.FACING, by=(0, 0, -0.22)), "not standing", steps.FACING),
        (copy([steps.WALKED], [steps.FACING]), "walked 0.00 m", steps.WALKED),
    ],
)
def test_mistake_is_refused_with_the_steps_to_redo(mistake, words, doubted):
    lab = Lab()
    mistake(lab)
    with pytest.raises(MisfitError, match=words) as refusal:
        surveyed(readings_of(lab))
    assert doubted in refusal.value.keys


def test_poses_must_share_a_frame_and_odometry_is_not_written_as_one():
    readings = readings_of(Lab())
    with pytest.raises(MisfitError, match="some in 'other'"):
        surveyed(readings | {steps.START: readings[steps.START].model_copy(update={"frame": "other"})})
    _, profile, _ = surveyed({key: found.model_copy(update={"frame": "odom"}) for key, found in readings.items()})
    assert "odom" not in profile.frames
