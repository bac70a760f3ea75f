"""What runs in a worker process. The world and the agent are built once, and serve all of its episodes."""

import multiprocessing.util
import os
import sys
from functools import cache
from pathlib import Path

from dogbench.agents.needs import Needs
from dogbench.agents.supervised import Supervised, supervised
from dogbench.episode.result import Result
from dogbench.errors import HarnessError, InputError
from dogbench.runner.episode import run_episode
from dogbench.runs.plan import Plan
from dogbench.runs.setups import Setups
from dogbench.sim.backend import Backend
from dogbench.task.task import STATE


def check_display(plan: Plan) -> None:
    if plan.gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("gui: there is no screen to show it on (DISPLAY is not set)")


def open_backend(gui: bool) -> Backend:
    """PyBullet announces its build time from C when it is imported, which would bury a one-line error."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        from dogbench.sim.bullet import Bullet
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    return Bullet(gui)


@cache
def _equipment(plan: Plan) -> tuple[Backend, Supervised]:
    agent = supervised(plan.agent, plan.agent_timeout_s)
    multiprocessing.util.Finalize(None, agent.close, exitpriority=0)
    return open_backend(plan.gui), agent


def prepare(plan: Plan) -> Needs:
    return _equipment(plan)[1].needs


def work(plan: Plan, setups: Setups, seed: int, bag: Path) -> Result:
    backend, agent = _equipment(plan)
    try:
        setup = setups.for_seed(seed)
        return run_episode(backend, agent, setup, bag, agent.needs.inputs_on(setup.track or STATE), plan.gui)
    except OSError as error:
        raise HarnessError.of(error, bag) from None
