import math

import numpy as np
import pytest

from dogbench.episode.action import Action, checked
from dogbench.errors import AgentError


def test_checked_action_is_a_copy_in_plain_floats():
    twist, positions = np.array([1, 0, 0], dtype=np.float32), {"arm_yaw": np.int64(1)}
    walking, posing = checked(Action(twist, range(6), np.float32(0.5))), checked(Action(joint_positions=positions))
    twist[0] = positions["arm_yaw"] = 9
    assert walking == Action((1.0, 0.0, 0.0), (0.0, 1.0, 2.0, 3.0, 4.0, 5.0), 0.5)
    assert posing.joint_positions == {"arm_yaw": 1.0}
    assert {type(value) for value in (*walking.twist, walking.gripper_m, *posing.joint_positions.values())} == {float}


def test_an_empty_mapping_selects_the_joint_level():
    assert checked(Action(joint_torques={})).is_joint_level and not checked(Action()).is_joint_level


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (None, "must return a dogbench.Action, got None"),
        (Action((1, 0)), "twist must be 3"),
        (Action("100"), "twist must be 3"),
        (Action((10**400, 0, 0)), "twist must be 3"),
        (Action((math.nan, 0, 0)), "twist holds NaN"),
        (Action(arm_rad=np.zeros((6, 2))), "arm_rad must be 6"),
        (Action(gripper_m=math.inf), "gripper_m holds NaN or infinity"),
        (Action(joint_positions=[0] * 20), "must map joint names"),
        (Action(joint_torques={"arm_elbo": 1}), "did you mean 'arm_elbow'"),
        (Action(joint_torques={"arm_elbow": math.nan}), "joint_torques holds NaN"),
        (Action((1, 0, 0), joint_positions={}), "not both"),
        (Action(joint_positions={"arm_yaw": 0}, joint_torques={"arm_yaw": 0}), "both a position and a torque"),
    ],
)
def test_unusable_action_is_the_agents_error_and_says_why(action, cause):
    with pytest.raises(AgentError, match=cause):
        checked(action)
