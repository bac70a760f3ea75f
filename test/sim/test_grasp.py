import pybullet as pb
import pytest

from dogbench.agents.reference import Reference
from dogbench.episode.action import Action
from dogbench.task.robot import FINGERS
from dogbench.task.task import Task
from sim.rig import drive, observe, simulator
from task.layouts import BASIC, ROBOT


@pytest.fixture
def holding(backend):
    """The dog has lifted the bottle and holds it out over the floor."""
    sim, agent = simulator(backend, BASIC), Reference()
    agent.reset(Task(BASIC, ROBOT))
    for period in range(1000):
        action = agent.act(observe(sim, period))
        if sim.step(action).bottles[0][2] > 0.96:
            break
    drive(sim, Action(arm_rad=(-1.3, *action.arm_rad[1:])), 2)
    return sim


def test_friction_holds_the_bottle_and_the_only_constraint_is_the_finger_gear(backend, holding):
    before, after = holding.state, drive(holding, Action(), 5)[-1]
    assert after.bottles[0][2] == pytest.approx(before.bottles[0][2], abs=0.002) and after.bottles[0][2] > 0.9
    assert after.touches.grips[0] > 0
    assert pb.getNumConstraints(backend.client) == 1
    gear = pb.getConstraintInfo(pb.getConstraintUniqueId(0, backend.client), backend.client)
    assert gear[:5] == (0, FINGERS.start, 0, FINGERS.start + 1, pb.JOINT_GEAR)


def test_bottle_falls_when_the_gripper_opens(holding):
    after = drive(holding, Action(gripper_m=0.15), 1.5)[-1]
    assert after.bottles[0][2] < 0.2 and not after.touches.grips[0]
