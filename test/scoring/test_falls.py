from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import synthetic as syn
from dogbench.episode.episode import Imu
from dogbench.scoring.score import score


def tumbles(*times_s, degrees=80.0, back_to=0.0):
    return syn.through(
        *((at + after, angle) for at in times_s for after, angle in ((0, back_to), (0.3, degrees), (0.6, back_to)))
    )


def at_heights(*keys):
    return syn.through(*((time_s, (1.5, 0, z)) for time_s, z in keys))


def planar(recorded):
    level = syn.rolled(np.zeros(len(recorded.base)))
    base = replace(recorded.base, position_m=recorded.base.position_m * [1, 1, 0], quat_xyzw=level)
    return replace(recorded, base=base)


def falls(recorded):
    return score(recorded).measures.falls


@pytest.mark.parametrize(
    ("story", "count"),
    [
        ({"roll_deg": tumbles(2, degrees=61.0)}, 1),
        ({"roll_deg": tumbles(2, degrees=59.0)}, 0),
        ({"base": at_heights((2, 0.55), (3, 0.27), (4, 0.55))}, 1),
        ({"base": at_heights((2, 0.55), (3, 0.28), (4, 0.55))}, 0),
        ({"trunk_n": syn.during((2, 2.02))}, 1),
        ({"roll_deg": tumbles(2, 5), "trunk_n": syn.during((2.3, 2.5))}, 2),
    ],
)
def test_fall_is_tilt_height_or_touch(story, count):
    assert falls(syn.idle(**story)) == count


@pytest.mark.parametrize(
    "story",
    [
        {"roll_deg": lambda t: (t > 2) * (60 + 15 * np.sin(3 * t))},
        {"base": lambda t: np.array(syn.START) - np.outer((t > 2) * (0.275 + 0.05 * np.sin(3 * t)), [0, 0, 1])},
        {"trunk_n": lambda t: (t > 2) & (t % 0.4 < 0.1)},
    ],
)
def test_struggling_on_the_ground_is_one_fall(story):
    result = score(syn.idle(**story))
    assert (result.outcome, result.measures.falls) == ("fell", 1)


def test_fifth_fall_ends_the_episode():
    result = score(syn.episode(roll_deg=tumbles(1, 2.5, 4, 5.5, 7, 8.5)))
    assert (result.outcome, result.measures.falls, result.score) == ("fell", 5, 0.1)
    assert result.measures.duration_s == approx(7.2, abs=0.03)


def test_four_falls_cost_stability_only():
    result = score(syn.episode(roll_deg=tumbles(1, 2.5, 4, 5.5)))
    assert result.score == approx(score(syn.episode()).score - 0.025 * 4 / 5)


def test_planar_odometry_is_no_fall_and_no_evidence():
    recorded = planar(syn.episode(evidence="poses"))
    assert (falls(recorded), falls(replace(recorded, imu=None))) == (0, None)


def test_imu_shows_the_fall_that_planar_odometry_hides():
    assert falls(planar(syn.idle(roll_deg=tumbles(2), evidence="poses"))) == 1


def test_imu_covers_a_gap_in_the_base_poses():
    recorded = syn.idle(roll_deg=tumbles(2), evidence="poses")
    assert falls(replace(recorded, base=syn.without(recorded.base, 1, 4))) == 1


@pytest.mark.parametrize("mounted_deg", [70, 180])
@pytest.mark.parametrize("count", [0, 1])
def test_tilt_is_from_the_starting_attitude_whatever_the_heading(mounted_deg, count):
    recorded = planar(syn.idle(evidence="poses"))
    t = recorded.base.t_ns / 1e9
    x, _, _, w = syn.rolled(mounted_deg + count * tumbles(2)(t)).T
    turning = np.column_stack([x * np.cos(t), x * np.sin(t), w * np.sin(t), w * np.cos(t)])
    assert falls(replace(recorded, imu=Imu(recorded.base.t_ns, turning))) == count


@pytest.mark.parametrize("frame", ["map", "odom"])
@pytest.mark.parametrize("drop_m", [0.35, 3.0])
def test_going_downstairs_is_no_fall(frame, drop_m):
    recorded = syn.idle(base=syn.through((1, syn.START), (9, (1.5, -drop_m / 0.65, 0.55 - drop_m))))
    assert falls(replace(recorded, base=replace(recorded.base, frame=frame))) == 0


def test_collapse_at_a_run_is_a_fall():
    def base(t):
        return at_heights((2, 0.55), (2.3, 0.1))(t) + np.outer(np.minimum(t, 2.3), [1, 0, 0])

    assert falls(syn.idle(base=base, evidence="poses")) == 1


def test_position_noise_does_not_lift_a_fallen_robot():
    recorded = syn.noisy(syn.idle(base=at_heights((2, 0.55), (2.3, 0.1)), evidence="poses", end_s=60))
    assert score(replace(recorded, base=replace(recorded.base, frame="odom"))).outcome == "fell"


def test_lying_down_on_command_is_no_fall_but_rolling_over_is():
    lying = {"base": at_heights((2, 0.55), (3, 0.1), (8, 0.1), (9, 0.55)), "trunk_n": syn.during((3, 8))}
    marks = [syn.mark(1.5, "lie_down"), syn.mark(7.5, "stand_up")]
    assert falls(syn.idle(**lying)) == 1
    assert falls(syn.idle(**lying, marks=marks)) == 0
    assert falls(syn.idle(**lying, marks=marks, roll_deg=tumbles(5))) == 1
    assert falls(syn.idle(**lying, marks=marks, roll_deg=tumbles(11))) == 1


def test_standing_up_at_the_start_is_no_fall():
    assert falls(syn.idle(base=at_heights((1, 0.1), (2, 0.55)), trunk_n=syn.during((0, 1)))) == 0
