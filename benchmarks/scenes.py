"""The speed of each scene against `basic`, of `seeing` against `reference`, and of Gymnasium against the runner."""

import os
import tempfile
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from time import process_time

import gymnasium

from dogbench.agents.needs import Needs
from dogbench.agents.supervised import supervised
from dogbench.bags.reading import read_episode
from dogbench.runner.episode import run_episode
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.sim.bullet import Bullet
from dogbench.task.suite import load_suite

SEEDS = range(600_000, 600_006)  # nothing was tuned on these
SEEN = ("basic", "cluttered", "unseen")


def factors(bags):
    """Times real time, of whole episodes. Scenes take turns, so that a busy spell slows all alike."""
    pairs = [("reference", part.scene) for part in load_suite("standard").scenes] + [("seeing", name) for name in SEEN]
    simulated_s, spent_s = Counter(), Counter()
    with closing(Bullet()) as backend:
        agents = {name: supervised(name, 10) for name in ("reference", "seeing")}
        tracks = {name: agent.needs.track_given("") for name, agent in agents.items()}
        setups = {(name, scene): Setups.of(Plan(name, scene, track=tracks[name])) for name, scene in pairs}
        for seed in (0, *SEEDS):
            for pair in pairs:
                agent, bag, began_s = agents[pair[0]], next(bags), process_time()
                run_episode(backend, agent, setups[pair].for_seed(seed), bag, agent.needs.inputs_on(tracks[pair[0]]))
                if seed:
                    spent_s[pair] += process_time() - began_s
                    stamps = read_episode(bag).base.t_ns
                    simulated_s[pair] += (stamps[-1] - stamps[0]) / 1e9
    return {pair: simulated_s[pair] / spent_s[pair] for pair in pairs}


class Replay:
    def __init__(self, actions):
        self.actions = actions

    def reset(self, task):
        self.act = lambda _, actions=iter(self.actions): next(actions)  # noqa: B008


def gymnasium_cost(bags, track, agent_name):
    """Both are given the same actions, so that neither pays for an agent."""
    env = gymnasium.make(f"dogbench.gym:dogbench/{track.title()}Velocity-v0")
    agent, setups, spent_s = supervised(agent_name, 10), Setups.of(Plan(track=track)), Counter()
    with closing(env), closing(Bullet()) as backend:
        for seed in SEEDS:
            env.reset(seed=seed)
            codec, session, arrays, is_over = env.unwrapped.codec, env.unwrapped.play.session, [], False
            agent.reset(session.briefing)
            while not (is_over or (action := agent.act(session.observation)).stop):
                arrays.append(codec.array(action))
                is_over = any(env.step(arrays[-1])[2:4])
            replay = Replay([*map(codec.action, arrays), action])
            for _ in range(3 * is_over):
                began_s = process_time()
                run_episode(backend, replay, setups.for_seed(seed), next(bags), Needs().inputs_on(track))
                spent_s["runner"] += process_time() - began_s
                began_s = process_time()
                env.reset(seed=seed)
                for array in arrays:
                    env.step(array)
                spent_s["gymnasium"] += process_time() - began_s
    return spent_s["gymnasium"] / spent_s["runner"]


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        bags = (Path(scratch, str(number)) for number in count())
        found = factors(bags)
        for (agent, scene), factor in found.items():
            against = ("reference", "basic" if agent == "reference" else scene)
            share = f"{factor / found[against]:.2f} of {' in '.join(against)}"
            print(f"{agent} in {scene}: {factor:.1f} times real time, {share}")
        for track, agent in (("state", "reference"), ("onboard", "seeing")):
            print(
                f"a Gymnasium step on the {track} track costs {gymnasium_cost(bags, track, agent):.3f} of the runner's"
            )
