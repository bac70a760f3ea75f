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
Gui = Annotated[bool, Option("--gui", help="Show the simulation in a window, in real time.")]
AgentTimeout = Annotated[float, Option(metavar="SECONDS", help="How long one action may take before it is a hang.")]
Workers = Annotated[int | None, Option(metavar="N", min=1, max=1024, help="Processes. [default: the machine's cores]")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
