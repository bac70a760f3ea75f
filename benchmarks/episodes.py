"""Speed and memory of whole episodes on one core, beside the bare physics step and a peer."""

import argparse
import json
import multiprocessing
import os
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from time import perf_counter

import pybullet as pb

from dogbench.agents.supervised import supervised
from dogbench.bags.reading import read_episode
from dogbench.episode.action import Action
from dogbench.runner.episode import run_episode
from dogbench.runner.run import run
from dogbench.runner.session import Session
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.sim.backend import STEP_S
from dogbench.sim.bullet import Bullet

FIRST_SEED = 500_000  # nothing was tuned on these
EPISODES = 12


def bare_s(backend, setup, simulated_s):
    """Only ``stepSimulation``, in the same world, with the dog standing."""
    Session(backend, setup).step(Action())
    step, client, began = pb.stepSimulation, backend.client, perf_counter()
    for _ in range(round(simulated_s / STEP_S)):
        step(client)
    return perf_counter() - began


class Stopwatch:
    """Adds up the time inside ``stepSimulation``. It slows the episode, so it is on only in a run of its own."""

    def __enter__(self):
        self.total_s, self._step = 0.0, pb.stepSimulation
        pb.stepSimulation = self._timed
        return self

    def _timed(self, client):
        began = perf_counter()
        self._step(client)
        self.total_s += perf_counter() - began

    def __exit__(self, *_):
        pb.stepSimulation = self._step


def factors(agent_name, folder):
    """Real-time factors of whole episodes, of their own physics steps, and of a standing dog's, measured in turns."""
    setups, simulated_s, whole_s, own_s, physics_s = Setups.of(Plan()), 0.0, 0.0, 0.0, 0.0
    with closing(Bullet()) as backend, closing(supervised(agent_name, 10)) as agent:
        run_episode(backend, agent, setups.for_seed(0), folder / "warm")
        for seed in range(FIRST_SEED, FIRST_SEED + EPISODES):
            began = perf_counter()
            setup = setups.for_seed(seed)
            result = run_episode(backend, agent, setup, folder / str(seed))
            whole_s += perf_counter() - began
            assert result.outcome == "delivered", result.reason
            with Stopwatch() as watch:
                run_episode(backend, agent, setup, folder / f"{seed} again")
            own_s += watch.total_s
            stamps = read_episode(folder / str(seed)).base.t_ns
            length_s = (stamps[-1] - stamps[0]) / 1e9
            simulated_s, physics_s = simulated_s + length_s, physics_s + bare_s(backend, setup, length_s)
    return simulated_s / whole_s, simulated_s / own_s, simulated_s / physics_s


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def memory(folder):
    samples = []

    def sample(*_):
        samples.append([resident_mb(os.getpid()), resident_mb(multiprocessing.active_children()[0].pid)])

    run(Plan(episodes=200, seed=FIRST_SEED, out=folder), workers=1, on_result=sample)
    for name, early, late in zip(("caller", "worker"), samples[19], samples[-1], strict=True):
        print(f"memory of the {name}: {early:.1f} MB after 20 episodes, {late:.1f} MB after 200")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="the Python of the peer's environment")
    peer_python = parser.parse_args().peer
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    output = subprocess.check_output([peer_python, Path(__file__).parent / "peers" / "mpc_rtf.py"], text=True)
    peer = json.loads(output.splitlines()[-1])["rtf"]
    print(f"motion-imitation's MPC example: {peer:.1f} times real time")
    for label, name in (("shipped agent", "reference"), ("user's agent", "dogbench.agents.reference:Reference")):
        with tempfile.TemporaryDirectory() as folder:
            whole, own, bare = factors(name, Path(folder))
        print(f"whole episode, {label}: {whole:.1f} times real time, {whole / peer:.1f} times the peer")
        print(f"  {whole / own:.2f} of its own bare physics steps, {whole / bare:.2f} of those of the dog standing")
    with tempfile.TemporaryDirectory() as folder:
        memory(Path(folder))


if __name__ == "__main__":
    main()
