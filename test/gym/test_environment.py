import sys
import warnings
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import dogbench.gym  # noqa: F401
from dogbench.agents.reference import Reference
from dogbench.bags.reading import read_episode
from dogbench.errors import InputError
from dogbench.scoring.score import score
from programs import ROOT, as_json, finish, short_scene, spawn

IDS = [f"dogbench/{track}{level}-v0" for track in ("State", "Onboard") for level in ("Velocity", "Joint")]
POLICY = """
import numpy as np
from dogbench import Policy

class Mine(Policy):
    track, inputs = "onboard", ("scan",)

    def decide(self, observation):
        return np.full(10, 0.1 * np.sin(observation["scan"].sum() + observation["state"].sum()), np.float32)
"""


@pytest.mark.parametrize("name", IDS)
def test_gymnasium_s_own_check_passes(name):
    with closing(gymnasium.make(name, render_mode="rgb_array")) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
        env.reset(seed=0)
        picture = env.render()
    assert (picture.shape, picture.std() > 10) == ((360, 480, 3), True)


def demonstrate(env, seed, **options):
    env.reset(seed=seed, options=options)
    agent, rewards, session = Reference(), [], env.unwrapped.play.session
    agent.reset(session.briefing)
    while True:
        seen, reward, terminated, truncated, info = env.step(env.unwrapped.codec.array(agent.act(session.observation)))
        rewards.append(reward)
        assert seen in env.observation_space
        if terminated or truncated:
            return np.array(rewards), terminated, info
        assert not info


def test_delivery_is_rewarded_on_the_way_and_ends_with_the_official_result(tmp_path):
    with closing(gymnasium.make(IDS[0])) as env:
        rewards, terminated, info = demonstrate(env, 3, bag=tmp_path / "new" / "bag")
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(env.action_space.sample())
    assert (terminated, info["is_success"], info["result"].seed) == (True, True, 3)
    assert info["result"] == score(read_episode(tmp_path / "new" / "bag"))
    assert rewards[-1] == pytest.approx(10 * info["result"].score, abs=0.05)
    assert all(third.sum() > 0.5 for third in np.array_split(rewards[:-1], 3))


def test_policy_scores_the_same_as_an_agent_of_dogbench_run(tmp_path):
    (tmp_path / "mine.py").write_text(POLICY)
    scene, names = short_scene(tmp_path, 2), {}
    exec(POLICY, names)
    with closing(
        gymnasium.make(IDS[2], scene=scene, inputs=["scan"], conditions={"friction": np.array([0.7, 0.9])})
    ) as env:
        seen, info, truncated = *env.reset(seed=9), False
        while not truncated:
            seen, _, terminated, truncated, info = env.step(names["Mine"]().decide(seen))
            assert not terminated
    options = ["--scene", scene, "--seed", 9, "--condition", "friction=0.7..0.9"]
    (episode,) = as_json("run", "--agent", "mine.py:Mine", *options, folder=tmp_path)["episodes"]
    assert (set(seen), episode["outcome"]) == ({"state", "scan"}, "timeout")
    assert info["result"].to_json()["measures"] == episode["measures"]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_steps_each_seed_as_it_runs_alone_and_resets_itself(mode, tmp_path):
    scene, action = short_scene(tmp_path, 0.2), np.full(10, 0.2, np.float32)
    with closing(gymnasium.make_vec(IDS[0], 2, vectorization_mode=mode, scene=scene)) as envs:
        envs.reset(seed=4)
        steps = [envs.step(np.stack([action] * 2)) for _ in range(12)]
    with closing(gymnasium.make(IDS[0], scene=scene)) as env:
        env.reset(seed=5)
        assert all(np.array_equal(env.step(action)[0], step[0][1]) for step in steps[:10])
    assert [result.seed for result in steps[9][4]["result"]] == [4, 5]
    assert min(steps[10][4]["seed"]) > 10**6


def test_bad_input_is_named():
    for wrong in (
        {"level": "torque"},
        {"inputs": ["lidar"]},
        {"conditions": {"friction": -1}},
        {"scene": "nowhere"},
        {"conditions": ["friction=1"]},
    ):
        with pytest.raises(InputError):
            gymnasium.make(IDS[0], **wrong)
    with closing(gymnasium.make(IDS[0]).unwrapped) as env:
        for options in ({"bags": "here"}, {"bag": ROOT}):
            with pytest.raises(InputError):
                env.reset(options=options)
        env.reset()
        for action in ([0.0] * 9, [np.nan] * 10):
            with pytest.raises(ValueError, match="10 finite numbers"):
                env.step(action)


def test_example_tunes_an_agent_that_dogbench_run_scores(tmp_path):
    example = ROOT / "examples" / "tune.py"
    done = finish(spawn([sys.executable, example, "--rounds", 1, "--candidates", 2], tmp_path))
    assert (done.returncode, "round 1" in done.stdout) == (0, True), done.stderr
    assert as_json("run", "--agent", f"{example}:Tuned", folder=tmp_path)["summary"]["delivered"] == 1
