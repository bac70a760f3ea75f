"""Each agent on the standard suite's scenes, as a table. Finished runs are kept, so an interrupted one resumes."""

import argparse
import shutil
import sys
from pathlib import Path

import yaml

from dogbench.runner.run import run
from dogbench.runs import folder
from dogbench.runs.plan import Plan
from dogbench.task import shipped

BLIND = f"{Path(__file__).with_name('blind.py')}:Blind"


def summary(root, agent, scene, episodes):
    """One scene at a time, as a suite of its own with the standard suite's variation and seeds."""
    suite = yaml.safe_load(shipped.locate("suites", "standard").read_bytes())
    suite |= {"scenes": [part for part in suite["scenes"] if part["scene"] == scene], "episodes": episodes}
    out, file = root / f"{agent.rpartition(':')[2]}_{scene}", root / f"{scene}.yaml"
    if not ((out / folder.RESULT_FILE).exists() and len(folder.load(out)) == episodes):
        shutil.rmtree(out, ignore_errors=True)
        file.write_text(yaml.safe_dump(suite))
        if run(Plan(agent, suite=str(file), out=out)).interrupted:
            sys.exit("interrupted; run it again to go on")
    found = folder.by_scene(folder.load(out))[scene]
    print(agent, scene, found.outcomes, file=sys.stderr)
    return f"{found.delivered} of {found.episodes}, {found.score:.3f}"


if __name__ == "__main__":
    standard = yaml.safe_load(shipped.locate("suites", "standard").read_bytes())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("bags/evidence/suite"), help="delete it after changing the code"
    )
    parser.add_argument("--agents", nargs="+", default=["reference", "seeing", "blind"])
    parser.add_argument("--scenes", nargs="+", default=[part["scene"] for part in standard["scenes"]])
    parser.add_argument("--episodes", type=int, default=standard["episodes"])
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    print("| Scene |", " | ".join(options.agents), "|")
    for scene in options.scenes:
        cells = [summary(options.out, BLIND if a == "blind" else a, scene, options.episodes) for a in options.agents]
        print(f"| `{scene}` |", " | ".join(cells), "|", flush=True)
