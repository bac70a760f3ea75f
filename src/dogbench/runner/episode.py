"""The episode loop: act, step, record, score."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from time import monotonic, sleep

from dogbench.agents.protocol import Agent
from dogbench.bags.tape import Tape
from dogbench.bags.writer import McapWriter
from dogbench.episode.action import Action
from dogbench.episode.result import Result
from dogbench.episode.setup import Setup
from dogbench.errors import AgentError
from dogbench.runner.lookout import Lookout
from dogbench.runner.sensors import Message
from dogbench.runner.session import Session
from dogbench.scoring.score import score
from dogbench.scoring.verdict import judge
from dogbench.sim.backend import Backend


class Play:
    """An episode under way, judged as it goes and recorded if there is a ``bag``. Gymnasium steps one too."""

    def __init__(self, backend: Backend, setup: Setup, inputs: Collection[str], bag: Path | None) -> None:
        self.session, self._lookout, self._tape = Session(backend, setup, inputs), Lookout(setup), Tape()
        topics = {role: f"/{name}" for role, name in setup.profile.bindings(setup.bottles).items()}
        self._writer = McapWriter(bag, topics) if bag else None
        self._record(self.session.start())

    def _record(self, messages: list[Message]) -> None:
        for role, data in messages:
            if self._writer:
                self._writer.write(role, self.session.now_ns, data)
            self._tape.add(role, data)

    def step(self, action: Action) -> tuple[str, str] | None:
        """The cause and detail of the stop, once the episode is over."""
        session = self.session
        self._record(session.step(action))
        worth_judging = self._lookout.worth_judging(session.elapsed_s, session.simulator.state)
        if worth_judging and judge(self._tape.episode()).findings.decided_ns is not None:
            return "judged", ""
        return session.ending

    def finish(self, cause: str, detail: str) -> Result:
        self._record([self.session.stop(cause, detail)])
        self.close()
        return score(self._tape.episode())

    @property
    def is_recording(self) -> bool:
        return self._writer is not None

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()


def run_episode(
    backend: Backend, agent: Agent, setup: Setup, bag: Path, inputs: Collection[str] = (), paced: bool = False
) -> Result:
    """``agent`` must come from ``supervised``. ``paced`` slows the episode to real time, for watching."""
    with closing(Play(backend, setup, inputs, bag)) as play:
        session, ending = play.session, None
        try:
            agent.reset(session.briefing)
            began_s = monotonic()
            while not ending:
                ending = play.step(agent.act(session.observation) if session.needs_action else Action())
                if paced:
                    sleep(max(0.0, began_s + session.elapsed_s - monotonic()))
        except AgentError as error:
            ending = ("agent_error", str(error))
        return play.finish(*ending)
