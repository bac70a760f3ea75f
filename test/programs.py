"""Running dogbench as its users do."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
UNRULY = ROOT / "test" / "fixtures" / "unruly.py"
SAMPLE = ROOT / "bags" / "sample"


def environment(folder):
    """Buffered, as on a user's machine, where PyBullet's output would come last."""
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    return kept | {"UNRULY_TALLY": str(folder / "tally")}


def spawn(command, folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    words = [str(word) for word in command]
    return subprocess.Popen(words, cwd=folder, env=environment(folder), text=True, start_new_session=True, **pipes)


def start(*arguments, folder):
    return spawn([sys.executable, "-m", "dogbench", *arguments], folder)


def finish(process):
    try:
        out, err = process.communicate(timeout=90)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def dogbench(*arguments, folder):
    return finish(start(*arguments, folder=folder))


def as_json(*arguments, folder):
    done = dogbench(*arguments, "--json", folder=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def saved(out):
    return json.loads((out / "result.json").read_text())


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, f"never saw {what}"
        time.sleep(0.02)
    return found


def processes_in(folder):
    """Process ids and command lines of everything that runs in that folder."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cwd").resolve() == folder.resolve():
                found[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
    return found


def scene_file(folder, change):
    scene = yaml.safe_load((ROOT / "config" / "scenes" / "basic.yaml").read_bytes())
    change(scene)
    path = folder / "scene.yaml"
    path.write_text(yaml.safe_dump(scene))
    return path


def short_scene(folder, seconds):
    return scene_file(folder, lambda scene: scene["success_conditions"].update(max_time_seconds=seconds))
