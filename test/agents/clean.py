"""An episode that the reference agent must deliver without a fall or a collision."""

from dogbench.agents.reference import Reference
from dogbench.episode.setup import Setup
from dogbench.runner.episode import run_episode
from dogbench.task.profile import load_profile
from dogbench.task.rules import load_rules
from dogbench.task.variation import vary
from task.layouts import ROBOT


def delivery(backend, where, seed, folder):
    setup = Setup(rules=load_rules(), profile=load_profile(), scene=vary(where, ROBOT, seed), robot=ROBOT, seed=seed)
    result = run_episode(backend, Reference(), setup, folder / "bag")
    assert result.outcome == "delivered", result.reason
    assert (result.measures.falls, result.measures.collision_impulse_n_s) == (0, 0)
    return result
