"""The large samples behind the docs' claims. Finished batches are kept, so an interrupted run resumes."""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np

from dogbench.bags.reading import read_episode
from dogbench.runner.run import run
from dogbench.runs import folder
from dogbench.runs.plan import Plan
from dogbench.scoring.score import score
from dogbench.stats.summary import summarise

FIRST_SEED = 1_000_000  # nothing was tuned on these


def batch(root, agent, first, episodes):
    out = root / f"{agent}_{first}"
    if not ((out / folder.RESULT_FILE).exists() and len(folder.load(out)) == episodes):
        shutil.rmtree(out, ignore_errors=True)
        if run(Plan(agent, episodes=episodes, seed=first, out=out)).interrupted:
            sys.exit("interrupted; run it again to go on")
    return [(out / entry.bag, entry.result) for entry in folder.load(out)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("bags/evidence"), help="delete it after changing the code")
    parser.add_argument("--batches", type=int, default=5, help="of 100 episodes")
    options = parser.parse_args()

    runs = [
        found for n in range(options.batches) for found in batch(options.out, "reference", FIRST_SEED + 100 * n, 100)
    ]
    results = [result for _, result in runs]
    summary, (lower, upper) = summarise(results), summarise(results).score_interval
    print(f"reference: {summary.outcomes}, score {summary.score:.4f} ({lower:.4f} to {upper:.4f})")
    print(f"  falls: {sum(result.measures.falls for result in results)}")
    print(f"  episodes with a collision: {sum(result.measures.collision_impulse_n_s > 0 for result in results)}")
    print(f"  bags that score differently: {sum(score(read_episode(bag)) != result for bag, result in runs)}")

    idle = batch(options.out, "idle", FIRST_SEED, 4)
    tracks = [read_episode(bag).base.position_m[:, :2] for bag, _ in idle]
    creep_m = max(np.linalg.norm(track[500:] - track[:-500], axis=1).max() for track in tracks)
    print(f"idle: scores {[result.score for _, result in idle]}, most creep in any 10 s {1000 * creep_m:.2f} mm")


if __name__ == "__main__":
    main()
