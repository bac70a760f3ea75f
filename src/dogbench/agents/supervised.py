"""Agents under supervision: whatever goes wrong with one becomes an ``AgentError``."""

import multiprocessing
import os
import pickle
import select
import signal
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from time import monotonic
from typing import Any, Protocol, TypeVar

import numpy as np

from dogbench.agents.needs import Needs
from dogbench.agents.protocol import SHIPPED, Agent, agent_class, described
from dogbench.episode.action import Action, checked
from dogbench.episode.observation import NOBODY, Observation
from dogbench.errors import AgentError, DogbenchError, InputError
from dogbench.processes import become_child, reaper
from dogbench.task.task import Task

# Importing, building and resetting may load a model, so they get this many times the limit of one action.
LOADING_FACTOR = 12
_GLANCE_S = 0.2

T = TypeVar("T")


class Supervised(Agent, Protocol):
    needs: Needs

    def build(self) -> None:
        """Ahead of an episode, if it can be; otherwise its reset tries again and says why not."""

    def close(self) -> None: ...


def _guarded(step: str, call: Callable[..., T], *arguments: object) -> T:
    try:
        return call(*arguments)
    except (AgentError, KeyboardInterrupt):
        raise
    except BaseException as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        raise AgentError(f"{step} raised {described(error)}") from None


class InProcess:
    """Catches what an agent raises and checks what it returns."""

    def __init__(self, name: str) -> None:
        self._class = agent_class(name)
        self.needs = Needs.of(self._class)
        self._agent: Agent | None = None

    def _built(self) -> Agent:
        if self._agent is None:
            self._agent = _guarded("the agent's constructor", self._class)
        return self._agent

    def build(self) -> None:
        with suppress(AgentError):
            self._built()

    def reset(self, task: Task) -> None:
        _guarded("reset()", self._built().reset, task)

    def act(self, observation: Observation) -> Action:
        return _guarded("reading the action", checked, _guarded("act()", self._built().act, observation))

    def close(self) -> None:
        pass


def _serve(name: str, pipe: Connection) -> None:
    os.setsid()  # so that whatever the agent starts can be ended with it
    become_child()
    agent: InProcess | None = None
    readings: dict[str, Any] = {}
    with suppress(EOFError, ConnectionError):
        while True:
            step, argument = pickle.loads(pipe.recv_bytes())
            reply: object = None
            try:
                agent = agent or InProcess(name)
                if step == "act()":
                    readings |= argument[3]
                    values, people, imu = (part and np.frombuffer(part).copy() for part in argument[:3])
                    walkers = people.reshape(-1, 4) if argument[1] else NOBODY
                    action = agent.act(Observation(values, walkers, imu, **readings))
                    reply = tuple(getattr(action, field) for field in Action.__slots__)
                elif step == "reset()":
                    agent.reset(argument)
                elif step == "building the agent":
                    agent.build()
                else:
                    reply = agent.needs
            except DogbenchError as error:
                reply = error
            pipe.send_bytes(pickle.dumps(reply))


class InOwnProcess:
    """Also survives an agent that hangs or dies, and gives it no path to the world. A lost process is replaced."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self._name, self._timeout_s = name, timeout_s
        self._process: BaseProcess | None = None
        self._sent: Mapping[str, object] = {}
        try:
            self.needs = self._call("importing the agent", None, LOADING_FACTOR * timeout_s)
        except DogbenchError as error:
            self.close()
            raise (error if isinstance(error, InputError) else InputError(f"agent {name!r}: {error}")) from None

    def build(self) -> None:
        with suppress(DogbenchError):
            self._call("building the agent", None, LOADING_FACTOR * self._timeout_s)

    def reset(self, task: Task) -> None:
        self._sent = {}
        try:
            self._call("reset()", task, LOADING_FACTOR * self._timeout_s)
        except InputError as error:  # it imported once, and no longer does
            raise AgentError(str(error)) from None

    def act(self, observation: Observation) -> Action:
        # Arrays go as bytes, which pickle several times faster, and a scan or a frame only when it is new.
        arrays = (
            None if part is None else part.tobytes()
            for part in (observation.values, observation.people, observation.imu)
        )
        readings = {"scan": observation.scan, "frame": observation.frame}
        news = {name: reading for name, reading in readings.items() if reading is not self._sent.get(name, ...)}
        self._sent = readings
        return Action(*self._call("act()", (*arrays, news), self._timeout_s))

    def _start(self) -> BaseProcess:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(self._name, far_end))
        process.start()
        far_end.close()
        assert process.pid
        self._reaper = reaper(process.pid)
        self._poll = select.poll()
        self._poll.register(self._pipe, select.POLLIN)
        return process

    def _call(self, step: str, argument: object, timeout_s: float) -> Any:
        process = self._process = self._process or self._start()
        try:
            self._pipe.send_bytes(pickle.dumps((step, argument)))
            deadline_s = monotonic() + timeout_s
            while not self._poll.poll(_GLANCE_S * 1000):
                if not process.is_alive():  # a process that it forked may hold the pipe open
                    raise EOFError
                if monotonic() > deadline_s:
                    self.close(grace_s=0.0)
                    raise AgentError(f"{step} hung: no answer in {timeout_s:g} s")
            reply = pickle.loads(self._pipe.recv_bytes())
        except (EOFError, ConnectionError):
            self.close()
            status = process.exitcode or 0
            how = f"exit status {status}" if status >= 0 else str(signal.strsignal(-status))
            raise AgentError(f"the agent's process died in {step} ({how})") from None
        if isinstance(reply, DogbenchError):
            raise reply
        return reply

    def close(self, grace_s: float = 2.0) -> None:
        if self._process:
            self._pipe.close()
            self._process.join(grace_s)
            self._process.kill()
            self._reaper.communicate()
            self._process.join()
            self._process = None


def supervised(name: str, timeout_s: float) -> Supervised:
    """Raises ``InputError`` if the name leads to no agent."""
    return InProcess(name) if name in SHIPPED else InOwnProcess(name, timeout_s)
