import gc
import tracemalloc

import pytest

from dogbench.agents.supervised import InProcess
from dogbench.bags.reading import read_episode
from dogbench.episode.action import Action
from dogbench.runner.episode import run_episode
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.scoring.score import score
from dogbench.sim.bullet import Bullet
from dogbench.task.robot import LEG_JOINTS
from programs import scene_file, short_scene


class Always:
    def __init__(self, action):
        self.action = action

    def reset(self, task):
        pass

    def act(self, observation):
        return self.action


@pytest.fixture(scope="module")
def backend():
    bullet = Bullet()
    yield bullet
    bullet.close()


def facing_the_table(scene):
    scene["robot_start_pose"].update(position=[1.5, 2, 0])
    scene["variation"] = "none"


def person_in_the_way(scene):
    scene["objects"]["visitor"] = {"type": "person", "position": [2.8, 0, 0], "radius": 0.25, "height": 1.7}
    scene["variation"] = "none"


@pytest.mark.parametrize(
    ("change", "action", "outcome", "words"),
    [
        (facing_the_table, Action(twist=(0.4, 0.0, 0.0)), "crashed", "impulse"),
        (person_in_the_way, Action(twist=(0.4, 0.0, 0.0)), "crashed", "person"),
        (facing_the_table, Action(joint_torques=dict.fromkeys(LEG_JOINTS, 0.0)), "fell", "fell at"),
    ],
)
def test_mishap_ends_the_episode_early_and_rescoring_agrees(backend, tmp_path, change, action, outcome, words):
    setup = Setups.of(Plan(scene=str(scene_file(tmp_path, change)))).for_seed(0)
    result = run_episode(backend, Always(action), setup, tmp_path / "bag")
    assert (result.outcome, result.score) == (outcome, 0)
    assert words in result.reason
    episode = read_episode(tmp_path / "bag")
    assert score(episode) == result
    assert (episode.base.t_ns[-1] - episode.base.t_ns[0]) / 1e9 < result.measures.duration_s + 1


def test_episodes_leave_nothing_behind_in_memory(backend, tmp_path):
    setups, agent, held = Setups.of(Plan(scene=str(short_scene(tmp_path, 0.5)))), InProcess("reference"), []
    tracemalloc.start()
    for seed in range(12):
        run_episode(backend, agent, setups.for_seed(seed), tmp_path / str(seed))
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[3] < 50_000
