import numpy as np
import pytest

from dogbench.episode.observation import Observation
from dogbench.task.frames import quat_of_yaw


def test_each_view_shows_its_own_part_and_impulses_become_forces():
    joints, bottles = np.arange(60.0).reshape(3, 20), np.arange(100.0, 114).reshape(2, 7)
    seen = Observation.of(1.5, (1, 2, 3, *quat_of_yaw(2)), (4, 5, 6, 7, 8, 9), joints, (1, 2, 3, 4), bottles, (1, 0, 0))
    assert (seen.time_s, seen.base_yaw_rad) == pytest.approx((1.5, 2))
    assert [*seen.base_position_m, *seen.base_velocity_m_s, *seen.base_angular_velocity_rad_s] == list(range(1, 10))
    assert np.array_equal([seen.joint_positions, seen.joint_velocities, seen.joint_efforts], joints)
    assert (seen.arm_rad.tolist(), seen.gripper_m) == (list(range(12, 18)), 18 + 19)
    assert np.array_equal(np.hstack([seen.bottle_positions_m, seen.bottle_quats_xyzw]), bottles)
    assert [*seen.foot_forces_n, *seen.grip_forces_n] == [50, 100, 150, 200, 50, 0]
