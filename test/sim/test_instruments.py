import math
import subprocess
import sys

import numpy as np
import pytest

from dogbench.episode.action import Action
from dogbench.episode.observation import Observation
from dogbench.sim.simulator import Simulator
from dogbench.task.frames import GRAVITY_M_S2, wrap, yaw_of
from dogbench.task.sensor_poses import camera_pose, intrinsics, lidar_pose
from sim.rig import drive
from sim.sensing import EVERYTHING, first, observed, standing, task
from task.layouts import ROBOT, start

AWAY = start(4, -3, 2.5)


@pytest.fixture(scope="module")
def walk(backend):
    sim = Simulator(backend, task(at=AWAY))
    return [sim.state, *drive(sim, Action((0.7, 0.0, 0.15)), 5.0)]


def from_the_start(state):
    return (complex(*state.base_pose[:2]) - (4 - 3j)) * np.exp(-2.5j)


def readings(seen):
    return {
        "base": [one.values[:14] for one in seen],
        "joints": [one.joint_positions for one in seen],
        "forces": [(*one.foot_forces_n, *one.grip_forces_n) for one in seen],
        "imu": [one.imu for one in seen],
        "scan": [one.scan and one.scan.ranges_m for one in seen],
        "color": [one.frame and one.frame.color for one in seen],
        "depth": [one.frame and one.frame.depth_m for one in seen],
    }


def differing(one, other):
    one, other = readings(one), readings(other)
    return {name for name in one if np.array(one[name], float).tobytes() != np.array(other[name], float).tobytes()}


def test_state_track_shows_the_truth_and_the_people(walk):
    state = walk[-1]._replace(people=[(1, 2, 3, 4)])
    seen = observed(task(track="state"), [state], ("base",))[0]
    true = Observation.of(0, *state[:2], state.joints, state.touches.feet, state.bottles, state.touches.grips)
    assert seen.values.tolist() == true.values.tolist()
    assert (seen.people.tolist(), seen.imu, seen.scan, seen.frame) == ([[1, 2, 3, 4]], None, None, None)


def test_sensors_that_are_not_asked_for_are_not_imported():
    code = (
        "import sys; from dogbench.sim.onboard import Instruments; from dogbench.task.task import load_task;"
        "Instruments(load_task('basic', 'reference'), 0, ['base']);"
        "sys.exit(any('optics' in name or 'onboard.odometry' in name for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_onboard_track_starts_at_the_origin_and_hides_bottles_and_people(walk):
    seen = observed(task(at=AWAY), [walk[0]._replace(people=[(1, 2, 3, 4)])], ())[0]
    assert (*seen.base_position_m, seen.base_yaw_rad) == pytest.approx((0, 0, ROBOT.standing_height_m, 0), abs=1e-9)
    assert np.isnan([*seen.bottle_positions_m[0], *seen.bottle_quats_xyzw[0]]).all()
    assert len(seen.people) == 0


def test_perfect_odometry_is_the_true_motion_since_the_start(walk):
    seen, true = observed(task(at=AWAY, sensor_noise=0, odometry_drift=0), walk, ())[-1], walk[-1]
    assert complex(*seen.base_position_m[:2]) == pytest.approx(from_the_start(true), abs=1e-6)
    assert wrap(seen.base_yaw_rad + 2.5 - yaw_of(true.base_pose[3:])) == pytest.approx(0, abs=1e-6)
    assert seen.values[8:14] == pytest.approx(true.base_twist)
    assert seen.joint_positions.tolist() == list(true.joints[0])


@pytest.mark.parametrize("drift", [1, 4])
def test_odometry_is_off_by_a_few_percent_times_the_drift(walk, drift):
    ends = [observed(task(at=AWAY, odometry_drift=drift), walk, (), seed)[-1] for seed in range(20)]
    errors = [abs(complex(*end.base_position_m[:2]) / from_the_start(walk[-1]) - 1) for end in ends]
    assert 0.012 < np.sqrt(np.mean(np.square(errors))) / drift < 0.035


def test_imu_feels_gravity_and_has_the_odometrys_orientation(walk):
    seen = observed(task(at=AWAY), walk, ())
    assert seen[-1].imu[:4].tolist() == seen[-1].base_quat_xyzw.tolist()
    assert np.mean([one.imu[4:] for one in seen[50:]], axis=0) == pytest.approx(
        [0, 0, 0.15, 0, 0.1, GRAVITY_M_S2], abs=0.25
    )


def test_readings_come_at_their_rates_and_are_posed_by_the_observation(walk):
    seen = observed(task(at=AWAY), walk[:50])
    assert len({id(one.scan) for one in seen}) == ROBOT.lidar.rate_hz
    assert len({id(one.frame) for one in seen}) == ROBOT.camera.rate_hz
    fresh = next(one for one in seen[1:] if one.frame.time_s == one.scan.time_s == one.time_s)
    assert fresh.scan.pose == lidar_pose(ROBOT, fresh.values[1:8].tolist())
    assert fresh.frame.pose == camera_pose(ROBOT, fresh.values[1:8].tolist(), fresh.arm_rad.tolist())
    assert fresh.frame.intrinsics == intrinsics(ROBOT.camera)
    assert all(float(np.float32(angle)) == angle for angle in (fresh.scan.first_rad, fresh.scan.step_rad))


def test_depth_noise_grows_with_distance(backend):
    true, noisy = (first(backend, task(at=start(0, -2, 1.5), sensor_noise=scale)).frame.depth_m for scale in (0, 1))
    for distance_m in (2, 4):
        error = (noisy - true)[abs(true - distance_m) < 0.3]
        assert error.std() == pytest.approx(0.001 + 0.002 * distance_m**2, rel=0.25)


@pytest.mark.parametrize("track", ["state", "onboard"])
def test_force_noise_and_absent_forces_hold_on_both_tracks(walk, track):
    noisy = observed(task(track=track, force_noise_n=20), walk[:1] * 300, ())
    assert np.std(readings(noisy)["forces"], axis=0) == pytest.approx([20] * 5, rel=0.15)
    assert np.isnan(readings(observed(task(track=track, forces=False), walk[:1], ()))["forces"]).all()


@pytest.mark.parametrize(
    ("condition", "moved"),
    [
        ({}, set()),
        ({"odometry_drift": 3}, {"base", "imu"}),
        ({"force_noise_n": 5}, {"forces"}),
        ({"camera_jitter_rad": 0.02}, {"color", "depth"}),
        ({"textures": True}, {"color"}),
        ({"sensor_noise": 2}, {"base", "joints", "forces", "imu", "scan", "color", "depth"}),
        ({"lidar": False}, {"scan"}),
        ({"imu": False}, {"imu", "base"}),
        *(({name: False}, {name}) for name in ("color", "depth", "forces")),
    ],
    ids=lambda value: "+".join(sorted(value)),
)
def test_condition_changes_only_its_own_readings(walk, condition, moved):
    assert differing(observed(task(), walk[:25]), observed(task(**condition), walk[:25])) == moved


@pytest.mark.parametrize("asked", EVERYTHING)
def test_reading_is_the_same_whatever_else_is_asked_for(walk, asked):
    assert differing(observed(task(), walk[:25]), observed(task(), walk[:25], [asked])) == set(EVERYTHING) - {asked}


def test_dropping_frames_leaves_the_others_as_they_were(walk):
    whole, holed = observed(task(), walk), observed(task(dropped_frames=0.5), walk)
    kept = [(a.frame, b.frame) for a, b in zip(whole, holed, strict=True) if b.frame and b.frame.time_s == b.time_s]
    assert 5 < len(kept) < 21
    for a, b in kept:
        np.testing.assert_array_equal(a.color, b.color)
        np.testing.assert_array_equal(a.depth_m, b.depth_m)
    assert observed(task(dropped_frames=1), walk[:20])[-1].frame is None


def test_jitter_is_new_in_each_frame_and_not_in_its_pose(backend):
    given = task(at=start(0, 0.5, math.pi / 2), sensor_noise=0, odometry_drift=0, camera_jitter_rad=0.03)
    seen = observed(given, [standing(backend, given)] * 11)
    assert seen[0].frame.pose == pytest.approx(seen[-1].frame.pose)
    assert (seen[0].frame.color != seen[-1].frame.color).any()
