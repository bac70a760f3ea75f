"""A bag played into the live evaluator: ``ros2 launch water_delivery replay.launch.py bag:=PATH``."""

import json
import math
from typing import Any

from dogbench.errors import INTERRUPTED, HarnessError, InputError
from dogbench.ros import launching
from dogbench.ros.graph import Ending, NodeSpec, isolating_environment

FILES = ("scene", "robot", "rules", "profile", "marks")
ARGUMENTS = {
    "bag": ("", "The bag's folder, or one of its files."),
    "rate": (1.0, "How many times faster than real time to play."),
    **{name: ("", f"As --{name} of `dogbench score`.") for name in FILES},
    "topics": ("", "As --topic of `dogbench score`: ROLE=NAME, with commas between."),
    "start": (math.nan, "As --start of `dogbench score`."),
    "end": (math.nan, "As --end of `dogbench score`."),
}
EVERY_BOTTLE = 8


def close(ending: Ending) -> int:
    if ending.node == "replayer" and ending.status >= 0:
        return ending.status
    return HarnessError(f"the node {ending.node!r} died").report() if ending.node else INTERRUPTED


def start(given: dict[str, Any]) -> list:
    if not given["bag"]:
        raise InputError("bag: name the bag to replay, as in bag:=bags/sample/episode_0000")
    if not 0 < given["rate"] <= 100:
        raise InputError(f"rate: must be above 0 and at most 100, got {given['rate']:g}")
    options = {name: given[name] for name in FILES} | {"topics": list(filter(None, given["topics"].split(",")))}
    options |= {f"{name}_s": given[name] for name in ("start", "end") if not math.isnan(given[name])}
    replay = {"bag": given["bag"], "rate": given["rate"], "options": json.dumps(options), "scenery": given["use_rviz"]}
    specs = [NodeSpec("evaluator", {"use_sim_time": True, "bottles": EVERY_BOTTLE}), NodeSpec("replayer", replay)]
    return launching.supervised(specs, given, isolating_environment(given["domain_id"] or None), close)


def generate_launch_description() -> Any:
    return launching.description(ARGUMENTS, start)
