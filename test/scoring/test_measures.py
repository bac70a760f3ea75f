"""Each measure on motions whose answer is known."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.signal import butter, filtfilt

import synthetic as syn
from dogbench.scoring.score import score


def planar(x, y=np.zeros_like):
    return lambda t: np.column_stack([x(t), y(t), np.zeros_like(t)]) + syn.START


def measures(base, **changes):
    return score(syn.idle(base=base, **{"end_s": 20, "rate_hz": 100, **changes})).measures


def gain(hz, cutoff_hz):
    return 1 / (1 + (hz / cutoff_hz) ** 8)


@pytest.mark.parametrize("rate_hz", [20, 50, 500])
def test_line_has_its_length_and_no_jerk(rate_hz):
    found = measures(planar(lambda t: 0.3 * t, lambda t: -0.4 * t), rate_hz=rate_hz)
    assert (found.path_length_m, found.mean_jerk_m_s3) == approx((10, 0), abs=1e-6)


def test_circle_has_its_arc_and_radius_times_rate_cubed():
    found = measures(planar(lambda t: 0.5 * np.sin(2 * t), lambda t: 0.5 * np.cos(2 * t) - 0.5))
    assert (found.path_length_m, found.mean_jerk_m_s3) == approx((20, 4), rel=0.002)


@pytest.mark.parametrize("hz", [1, 3, 5, 7])
@pytest.mark.parametrize("rate_hz", [50, 500])
def test_sideways_sinusoid_has_the_jerk_that_the_filter_passes(hz, rate_hz):
    omega = 2 * math.pi * hz
    found = measures(planar(lambda t: t, lambda t: 0.002 * np.sin(omega * t + 0.3)), rate_hz=rate_hz)
    assert found.mean_jerk_m_s3 == approx(2 / math.pi * 0.002 * omega**3 * gain(hz, 5), rel=0.02)


def test_jerk_is_averaged_over_distance_and_not_time():
    # Speed and jerk are both |cos|, so the mean is pi/4 of the peak; over time it would be 2/pi.
    found = measures(planar(lambda t: 0.1 * np.sin(math.pi * t)))
    assert (found.path_length_m, found.mean_jerk_m_s3) == approx((4, math.pi / 4 * 0.1 * math.pi**3), rel=0.01)


def test_filters_agree_with_scipy():
    base, dt = syn.trotting(syn.trotting(syn.through(*syn.WALK)), 0.001, 5.6), 0.002
    points = base(np.arange(0, 13, dt))[:, :2]
    path, fine = (filtfilt(*butter(4, hz, fs=1 / dt), points, axis=0) for hz in (2, 5))
    speed = np.linalg.norm(np.gradient(path, dt, axis=0), axis=1)
    walked = np.where(speed > 0.02, speed * dt, 0)
    for _ in range(3):
        fine = np.gradient(fine, dt, axis=0)
    found = measures(base, end_s=13, rate_hz=500)
    assert found.path_length_m == approx(walked.sum(), rel=0.001)
    assert found.mean_jerk_m_s3 == approx(np.average(np.linalg.norm(fine, axis=1), weights=walked), rel=0.005)


def test_fast_vibration_does_not_buy_a_discount_for_noise():
    trot = syn.trotting(syn.through(*syn.WALK), 0.002)
    shaking = measures(lambda t: trot(t) + np.outer(np.sin(2 * np.pi * 21 * t), [0.001, 0, 0]), rate_hz=50)
    assert shaking.mean_jerk_m_s3 == approx(measures(trot, rate_hz=50).mean_jerk_m_s3, rel=0.01)


@pytest.mark.parametrize(("speed_m_s", "length_m"), [(0.019, 0), (0.021, 0.42)])
def test_path_counts_only_above_two_centimetres_a_second(speed_m_s, length_m):
    assert measures(planar(lambda t: speed_m_s * t)).path_length_m == approx(length_m)


def test_bobbing_is_neither_path_nor_jerk():
    found = measures(lambda t: planar(lambda t: 0.5 * t)(t) + np.outer(np.sin(15 * t), [0, 0, 0.02]))
    assert (found.path_length_m, found.mean_jerk_m_s3) == approx((10, 0), abs=1e-6)


@pytest.mark.parametrize("jump_m", [0.1, -0.05, 50])
@pytest.mark.parametrize("rate_hz", [50, 500])
@pytest.mark.parametrize("until_s", [7.01, 99])
def test_localisation_jump_is_not_walked(jump_m, rate_hz, until_s):
    found = measures(planar(lambda t: t + jump_m * syn.during((7, until_s))(t)), rate_hz=rate_hz)
    assert (found.path_length_m, found.mean_jerk_m_s3) == approx((20, 0), abs=1e-3)


def test_energy_integrates_the_absolute_power_of_each_joint():
    recorded = syn.idle(end_s=10)
    (joints,) = recorded.joints
    wave = np.sin(2 * np.pi * joints.t_ns / 1e9)[:, None]
    swinging = replace(joints, velocity=joints.velocity * wave)
    assert score(replace(recorded, joints=(swinging,))).measures.energy_j == approx(900 * 2 / math.pi, rel=0.002)


def test_energy_matches_joints_by_name_across_messages():
    recorded = syn.idle(end_s=10)
    (joints,) = recorded.joints

    def some(rows, columns):
        values = {name: getattr(joints, name)[:, columns] for name in ("position", "velocity", "effort")}
        return replace(joints, **values, names=joints.names[columns]).rows(rows)

    legs, reversed_legs = some(np.s_[::2], np.s_[:12]), some(np.s_[1::2], np.s_[11::-1])
    split = replace(recorded, joints=(legs, reversed_legs, some(np.s_[::5], np.s_[12:])))
    assert score(split).measures.energy_j == approx(900)


def test_ideal_path_runs_between_stances_and_not_centres():
    # The best of all stances 1.15 m from the bottle, each followed by a straight walk into reach of the other table.
    angle = np.linspace(-math.pi / 2, 0, 2000)
    x, y = 1.15 * np.cos(angle), 2 + 1.15 * np.sin(angle)
    lengths = np.hypot(x - 1.5, y) + np.hypot(2.5 - x, np.maximum(1.5 - y, 0)) - 1.15
    # Facing the bottle, the robot's front must be clear of the table.
    fronts = [(x + 1j * y) - np.exp(1j * angle) * complex(0.48, side) for side in np.linspace(-0.24, 0.24, 200)]
    shortest = lengths[np.all([(front.real > 0.5) | (front.imag < 1.5) for front in fronts], axis=0)].min()
    assert score(syn.episode()).measures.ideal_path_m == approx(shortest, abs=0.01)


def test_fair_delivery_has_its_measures_and_their_weighted_sum():
    result = score(syn.episode(base=syn.trotting(syn.through(*syn.WALK)), collision_n=lambda t: 2.0 * (t > 1)))
    found, walked_m = result.measures, math.hypot(0.6, 1.3) + 1.2
    assert found.duration_s == approx(syn.SET_DOWN_S, abs=0.15)
    assert found.path_length_m == approx(walked_m, abs=0.01)
    assert found.mean_jerk_m_s3 == approx(0.004 * (2 * math.pi * 2.8) ** 3, rel=0.02)
    assert found.energy_j == approx(syn.POWER_W * found.duration_s)
    assert (found.collision_impulse_n_s, found.peak_collision_force_n) == approx((2 * (syn.CONFIRMED_S - 1), 2))
    assert found.cost_of_transport == approx(found.energy_j / (45 * 9.81 * walked_m), rel=0.01)
    assert found.fetch_s + found.carry_s == approx(found.duration_s)
    assert result.score == result.score_ceiling
    assert result.score == approx(
        0.5
        + 0.2 * (1 - found.duration_s / 300)
        + 0.1 * found.ideal_path_m / found.path_length_m
        + 0.1 * (1 - found.mean_jerk_m_s3 / 50)
        + 0.05 * (1 - found.energy_j / 5000)
        + 0.025
        + 0.025 * (1 - 21 / 200)
    )


def test_frozen_odometry_earns_no_path_or_smoothness():
    frozen = score(replace(syn.episode(), base=replace(syn.idle().base, frame="odom")))
    assert (frozen.outcome, frozen.metrics["path_efficiency"], frozen.metrics["motion_smoothness"]) == (
        "delivered",
        None,
        None,
    )


@pytest.mark.parametrize("column", ["effort", "velocity"])
def test_joints_that_report_only_zeros_earn_no_energy_metric(column):
    (joints,) = syn.episode().joints
    dead = score(replace(syn.episode(), joints=(replace(joints, **{column: np.zeros_like(joints.effort)}),)))
    assert (dead.metrics["energy_efficiency"], any("all zero" in note for note in dead.notes)) == (None, True)


def test_metrics_stop_at_zero_and_one():
    rough = score(syn.episode(base=syn.trotting(syn.through(*syn.WALK), 0.02)))
    short_cut = syn.episode(base=syn.through((0, syn.START), (3, (1.5, 1.3, syn.STANDING_M)))).base
    long_armed = score(replace(syn.episode(), base=replace(short_cut, frame="odom")))
    assert (rough.metrics["motion_smoothness"], long_armed.metrics["path_efficiency"]) == (0, 1)


def test_largest_bottle_tilt_is_reported():
    tilt = syn.through((6, 0.0), (7, 25.0), (8, 0.0))
    assert score(syn.episode(bottle_tilt_deg=tilt)).measures.max_bottle_tilt_deg == approx(25)
