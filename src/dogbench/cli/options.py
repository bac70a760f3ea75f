"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Agent = Annotated[str, Option(metavar="NAME", help="A shipped agent, module:Class or file.py:Class.")]
Scene = Annotated[str, Option(metavar="NAME|FILE", help="A shipped scene or a scene file.")]
Robot = Annotated[str, Option(metavar="NAME|FILE", help="A shipped robot or a robot file.")]
Episodes = Annotated[int, Option(metavar="N", help="How many episodes to run.")]
Seed = Annotated[int, Option(metavar="S", help="The first episode's seed; the next have S+1, S+2 and so on.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="A new folder for the run. [default: bags/run_DATE_TIME]")]
Track = Annotated[str, Option(metavar="state|onboard", help="What the agent sees. [default: its own, or state]")]
Conditions = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="Set a condition, or draw it: friction=0.4..1, lidar=off. Repeatable."),
]
Gui = Annotated[bool, Option("--gui", help="Show the simulation in a window, in real time.")]
AgentTimeout = Annotated[float, Option(metavar="SECONDS", help="How long one action may take before it is a hang.")]
Workers = Annotated[int | None, Option(metavar="N", min=1, max=1024, help="Processes. [default: the machine's cores]")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]

RigProfile = Annotated[str, Option(metavar="NAME|FILE", help="The rig: a shipped profile or a profile file.")]
RigRobot = Annotated[str, Option(metavar="NAME|FILE", help="A shipped robot or a robot file. [default: the profile's]")]
Namespace = Annotated[str, Option(help="The ROS namespace of dogbench's own nodes and topics.")]

BagScene = Annotated[
    str | None, Option(metavar="NAME|FILE", help="The scene, in place of the bag's own if it has one.")
]
BagRobot = Annotated[
    str | None, Option(metavar="NAME|FILE", help="The robot, in place of the bag's own if it has one.")
]
Rules = Annotated[str | None, Option(metavar="NAME|FILE", help="Other rules; old and new scores are both shown.")]
Profile = Annotated[str | None, Option(metavar="NAME|FILE", help="Which topic plays which role, and the frames.")]
Topics = Annotated[list[str] | None, Option(metavar="ROLE=NAME", help="Bind one role, such as base=/odom. Repeatable.")]
Marks = Annotated[str | None, Option(metavar="FILE", help="A referee's events, for a bag that lacks them.")]
Start = Annotated[
    float | None, Option(metavar="SECONDS", help="Cut an episode from here, counted from the bag's start.")
]
End = Annotated[float | None, Option(metavar="SECONDS", help="Cut an episode up to here.")]
