"""One contract for every shipped scene."""

import pytest

from dogbench.agents.supervised import supervised
from dogbench.bags.reading import read_episode
from dogbench.runner.episode import run_episode
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.scoring.score import score
from dogbench.sim.bullet import Bullet
from dogbench.task import shipped


@pytest.fixture(scope="module")
def backend():
    yield (bullet := Bullet())
    bullet.close()


def shortened(setup, seconds):
    conditions = setup.scene.success_conditions.model_copy(update={"max_time_seconds": seconds})
    return setup.model_copy(update={"scene": setup.scene.model_copy(update={"success_conditions": conditions})})


@pytest.mark.parametrize("scene", shipped.names("scenes"))
def test_scene_keeps_the_contract(scene, backend, tmp_path):
    setups = Setups.of(Plan(scene=scene, robot="go2_piper" if scene == "lab" else "reference"))

    def play(agent, setup, name):
        return run_episode(backend, supervised(agent, 10), setup, tmp_path / name)

    first, other = (
        play("reference", setups.for_seed(41), "first"),
        play("reference", shortened(setups.for_seed(42), 5), "other"),
    )
    assert play("reference", setups.for_seed(41), "again") == first
    assert play("reference", shortened(setups.for_seed(41), 5), "short").measures != other.measures
    assert setups.for_seed(41).scene != setups.for_seed(42).scene
    assert 0 <= other.score < first.score <= 1
    assert score(read_episode(tmp_path / "first")) == first
    idle = play("idle", shortened(setups.for_seed(41), 12), "idle")
    assert (idle.outcome, idle.score, idle.measures.falls, idle.measures.collision_impulse_n_s) == ("timeout", 0, 0, 0)
