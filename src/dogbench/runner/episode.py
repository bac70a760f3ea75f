"""The episode loop: act, step, record, score."""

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


def run_episode(backend: Backend, agent: Agent, setup: Setup, bag: Path, paced: bool = False) -> Result:
    """``agent`` must come from ``supervised``. ``paced`` slows the episode to real time, for watching."""
    session, lookout, tape = Session(backend, setup), Lookout(setup), Tape()
    topics = {role: f"/{name}" for role, name in setup.profile.bindings(setup.bottles).items()}

    def record(messages: list[Message]) -> None:
        for role, data in messages:
            writer.write(role, session.now_ns, data)
            tape.add(role, data)

    def play() -> tuple[str, str]:
        agent.reset(session.task)
        began_s = monotonic()
        while not (ending := session.ending):
            record(session.step(agent.act(session.observe()) if session.needs_action else Action()))
            worth_judging = lookout.worth_judging(session.elapsed_s, session.simulator.state)
            if worth_judging and judge(tape.episode()).findings.decided_ns is not None:
                return "judged", ""
            if paced:
                sleep(max(0.0, began_s + session.elapsed_s - monotonic()))
        return ending

    with closing(McapWriter(bag, topics)) as writer:
        record(session.start())
        try:
            ending = play()
        except AgentError as error:
            ending = ("agent_error", str(error))
        record([session.stop(*ending)])
    return score(tape.episode())
