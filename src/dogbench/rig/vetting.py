"""Finding out, before a real robot is armed, what an agent needs and at which level it acts."""

from collections.abc import Sequence
from contextlib import closing, suppress

from dogbench.agents.needs import Needs
from dogbench.agents.protocol import SHIPPED
from dogbench.agents.supervised import supervised
from dogbench.episode.observation import Observation
from dogbench.episode.setup import Setup
from dogbench.errors import AgentError, InputError
from dogbench.runs.plan import Plan
from dogbench.sim.controller import Controller
from dogbench.task.briefing import briefing
from dogbench.task.task import ONBOARD, STATE, Task
from dogbench.task.variation import vary


def _at_the_start(task: Task) -> Observation:
    start, angles = task.scene.robot_start_pose, Controller(task.robot).setpoints
    base = (*start.position[:2], task.robot.standing_height_m, *start.orientation)
    bottles, rest = [(*bottle.position, 0, 0, 0, 1) for bottle in task.scene.bottles], [0.0] * len(angles)
    return Observation.of(0.0, base, [0.0] * 6, (angles, rest, rest), [0.0] * 4, bottles, [0.0] * len(bottles))


def _needs(name: str, setup: Setup, plan: Plan) -> Needs:
    """A copy of a user's agent takes one step with no robot. Any other failure is left for its trial to count."""
    assert setup.scene and setup.robot
    with closing(supervised(name, plan.agent_timeout_s)) as agent, suppress(AgentError):
        task = briefing(vary(setup.scene, setup.robot, plan.seed), setup.robot, agent.needs.track_given(plan.track), 0)
        if name not in SHIPPED:
            agent.reset(task)
            if agent.act(_at_the_start(task)).is_joint_level:
                raise InputError(f"agent {name!r} acts at the joint level, which is refused on hardware; give a twist")
    return agent.needs


def vetted(agents: Sequence[str], setup: Setup, plan: Plan) -> tuple[str, dict[str, tuple[str, ...]]]:
    """The track that the agents share, and the inputs of each on it."""
    needs = {name: _needs(name, setup, plan) for name in agents if setup.scene}
    asked = plan.track or (ONBOARD if any(own.track == ONBOARD for own in needs.values()) else STATE)
    return asked, {name: own.inputs_on(own.track_given(asked)) for name, own in needs.items()}
