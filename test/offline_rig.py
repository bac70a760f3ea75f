"""The twin's messages through the driver's intake, with no ROS, so that their delivery can be chosen."""

from collections import defaultdict
from contextlib import closing

from dogbench.agents.reference import Reference
from dogbench.bags.events import encode_event
from dogbench.bags.tape import Tape
from dogbench.rig.gate import Limiter, Stop
from dogbench.rig.intake import Intake
from dogbench.rig.senses import Anchor
from dogbench.rig.setups import rig_setups
from dogbench.rig.sport import Call, move_parameter
from dogbench.rig.trial import Trial
from dogbench.rig.twin import Twin
from dogbench.runner.session import TICK_NS
from dogbench.scoring.score import score
from dogbench.sim.bullet import Bullet
from dogbench.task.profile import load_profile
from dogbench.task.task import Task

HOST_NS = 1_800_000_000 * 10**9
START_NS = 2 * 10**9


def setup_of(seed, profile="rehearsal"):
    return rig_setups(load_profile(profile), "lab", "", "emulated").for_seed(seed)


def feed(intake, types, sent, now_ns):
    by_topic = defaultdict(list)
    for topic, _, data in sent:
        by_topic[topic].append(data)
    return [out for topic, data in by_topic.items() for out in intake.feed(topic, types[topic], data, HOST_NS + now_ns)]


def delivery(setup):
    """All that the twin sends while the reference agent drives it, its topics' types, and the referee's ruling."""
    task, agent, intake = Task(setup.scene, setup.robot), Reference(), Intake(setup.rig, setup.robot)
    limiter, everything = Limiter(setup.rig, setup.robot, intake.senses), []
    agent.reset(task)
    with closing(Bullet()) as backend:
        twin = Twin(backend, setup.rig, task)
        twin.dog.call(Call.StandUp, "", 0.0), twin.dog.call(Call.BalanceStand, "", 2.0), twin.arm.enable(True)
        while twin.now_ns < 40 * 10**9:
            everything += (sent := twin.step())
            feed(intake, twin.telemetry.types, sent, twin.now_ns)
            if twin.now_ns < START_NS:
                twin.arm.gripper_m = task.robot.gripper.max_opening_m
                continue
            action = agent.act(intake.senses.observation((twin.now_ns - START_NS) / 1e9, Anchor(), 1))
            if action.stop:
                break
            limiter.take(action), limiter.advance(0.02)
            twin.dog.call(Call.Move, move_parameter(limiter.twist), 2.0)
            angles = [angle - offset for angle, offset in zip(limiter.arm_rad, twin.arm.offsets_rad, strict=True)]
            twin.arm.command([f"joint{n}" for n in range(1, 7)], [*angles, limiter.gripper_m], [])
        return everything, twin.telemetry.types, twin.ruling()


def scored(setup, sent, types, ruling, arrival=lambda t_ns: t_ns):
    intake, tape, polls = Intake(setup.rig, setup.robot), Tape(), defaultdict(list)
    for message in sent:
        polls[-(-arrival(message[1]) // TICK_NS) * TICK_NS].append(message)
    trial = Trial(setup, HOST_NS + START_NS)
    tape.add("events", encode_event(trial.outbox.pop()))
    for now_ns in sorted(polls):
        for role, t_ns, data in feed(intake, types, polls[now_ns], now_ns):
            if role != "odometry" and trial.admits(role, t_ns):
                tape.add(role, data)
    trial.end(Stop("judged", ""), HOST_NS + sent[-1][1] - 10**8)
    trial.advance(2 * HOST_NS)
    trial.close(ruling)
    for event in trial.outbox:
        tape.add("events", encode_event(event))
    assert tape.is_over
    assert not tape.missing(list(setup.profile.topics))
    return score(tape.episode())


def bursty(t_ns):
    """The link stalls for 100 ms of every second."""
    return max(t_ns, t_ns // 10**9 * 10**9 + 10**8)
