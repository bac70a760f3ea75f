"""Tunes how the reference agent's twist is scaled and smoothed, by the cross-entropy method, in about three minutes.

python examples/tune.py
dogbench run --agent examples/tune.py:Tuned --episodes 50 --seed 500
dogbench run --agent reference --episodes 50 --seed 500
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np

from dogbench.agents.reference import Reference

WEIGHTS = Path("tuned.json")
UNTUNED = np.array([1.0, 1.0, 1.0, 0.0])  # gains forwards, sideways and turning; the share of the last twist to keep


class Tuned:
    def __init__(self, weights=None):
        self.weights = np.array(json.loads(WEIGHTS.read_text())) if weights is None else weights
        self.reference = Reference()

    def reset(self, task):
        self.reference.reset(task)
        self.twist = np.zeros(3)

    def act(self, observation):
        action, keep = self.reference.act(observation), self.weights[3]
        self.twist = keep * self.twist + (1 - keep) * self.weights[:3] * action.twist
        return replace(action, twist=self.twist)


def episode_score(env, agent, seed):
    env.reset(seed=seed)
    codec, session = env.unwrapped.codec, env.unwrapped.play.session
    agent.reset(session.briefing)
    while not (action := agent.act(session.observation)).stop:
        _, _, terminated, truncated, info = env.step(codec.array(action))
        if terminated or truncated:
            return info["result"].score
    return 0.0


def tune(rounds, candidates):
    env, random = gymnasium.make("dogbench.gym:dogbench/StateVelocity-v0"), np.random.default_rng(0)
    mean, spread = UNTUNED, np.full(4, 0.35)
    for number in range(rounds):
        tried = random.normal(mean, spread, (candidates, 4)).clip([0.3, 0.3, 0.3, 0.0], [1.8, 1.8, 1.8, 0.9])
        seeds = range(3 * number, 3 * number + 3)
        scores = np.array([np.mean([episode_score(env, Tuned(weights), seed) for seed in seeds]) for weights in tried])
        best = tried[np.argsort(scores)[-max(2, candidates // 4) :]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.05
        print(f"round {number + 1}: mean score {scores.mean():.4f}, best {scores.max():.4f}, weights {mean.round(2)}")
    WEIGHTS.write_text(json.dumps(mean.tolist()))
    env.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--candidates", type=int, default=16)
    tune(**vars(parser.parse_args()))
