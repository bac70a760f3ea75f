"""Whether a rig's topics are there, and come often enough and on a usable clock."""

from collections.abc import Iterator, Sequence

from dogbench.bags.columns import TF_TYPES
from dogbench.bags.definitions import kind_of
from dogbench.rig.checkup.check import Check, graded
from dogbench.rig.checkup.network import Network
from dogbench.rig.sampler import Sampler
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS

# Shares of the longest silence allowed. A trial is far longer than the sample, and will meet a worse stall.
_STALL_FAILS, _STALL_WARNS = 0.8, 0.6
# The offset follows a slow clock within 10 s, by when one that is 2% slow has all but gone stale.
_MOST_DRIFT = 0.02
_JITTER_NS = 30_000_000
_FEW = 5


def _topic(topic: str, sample: Sampler, network: Network) -> Check:
    name, roles = f"topic {topic}", sorted({use.role for use in sample.uses[topic]} - {"stance"})
    count, broken, senders = sample.messages[topic], sample.malformed[topic], network.publishers.get(topic, ())
    # A remote speaks only when it is touched.
    is_remote = roles == ["remote"]
    if fault := network.faults.get(topic):
        advice = f"start what publishes it, or correct {' and '.join(roles)} in the profile; none leaves it out"
        if any(end.type in sample.types(use) for end in senders for use in sample.uses[topic]):
            advice = "build and source the package of its type, such as unitree_ros2's, in this terminal"
        finding = fault + ", so a touch of the remote will not stop a trial" * is_remote
        return graded(name, finding, advice, fails=not is_remote, warns=True)
    offered = "; ".join(sorted({f"{end.type} ({end.qos})" for end in senders})) or sample.topic_types.get(topic, "")
    if not (count or is_remote):
        advice = "restart its publisher; check the cable and any firewall, and that a tracker sees its body"
        return Check(name, "failed", f"nothing came in {sample.duration_s:.1f} s of {offered}", advice)
    if broken:
        advice = "the publisher's message definition is not the standard one, or its arrays have other lengths"
        return Check(name, "failed", f"{broken} of {count} messages cannot be decoded", f"mend it: {advice}")
    if len(senders) > 1 and not is_remote and sample.topic_types[topic] not in TF_TYPES:
        finding = f"{len(senders)} publishers: {', '.join(sorted(end.node or 'bare DDS' for end in senders))}"
        return Check(name, "warning", finding, "unless each sends other joints, stop all but one")
    return Check(name, "ok", offered + f", {count / sample.duration_s:.0f} Hz" * bool(count))


def _joints(sample: Sampler) -> Iterator[Check]:
    profile, senses = sample.profile, sample.senses
    topics = [topic for topic, uses in sample.uses.items() if any(use.role == "joints" for use in uses)]
    if not all(sample.messages[topic] for topic in topics) or not (topics or profile.arm):
        return
    lacking = [name for name in (*LEG_JOINTS, *(ARM_JOINTS if profile.arm else ())) if name not in senses.joints]
    if profile.gripper and senses.gripper_m is None:
        lacking.append(f"the gripper's {profile.gripper.joint}")
    is_blind = bool(profile.arm and (senses.arm_rad is None or (profile.gripper and senses.gripper_m is None)))
    finding = f"missing: {', '.join(lacking)}" if lacking else "the arm's hold NaN" if is_blind else "all are named"
    advice = "map the rig's names under joint_names and gripper.joint in the profile, and check topics.joints"
    yield graded("joints", finding, advice, fails=is_blind, warns=bool(lacking))


def topics(sample: Sampler, network: Network) -> Iterator[Check]:
    yield from (_topic(topic, sample, network) for topic in sample.uses)
    yield from _joints(sample)


def _drift(lags_ns: Sequence[tuple[int, int]]) -> float:
    """How much faster than ours a clock runs. Delay only adds to a lag, so the least early and late ones tell."""
    if not (third := len(lags_ns) // 3):
        return 0.0
    (early_ns, was_ns), (late_ns, now_ns) = (
        min(part, key=lambda arrival: arrival[1]) for part in (lags_ns[:third], lags_ns[-third:])
    )
    return (was_ns - now_ns) / (late_ns - early_ns) if abs(was_ns - now_ns) > _JITTER_NS else 0.0


def _span(seconds: float) -> str:
    units = (("days", 86_400), ("h", 3600), ("s", 1), ("ms", 0.001))
    unit, size = next((found for found in units if seconds >= found[1]), units[-1])
    return f"{seconds / size:.1f} {unit}"


def _clock(part: str, sample: Sampler) -> Check:
    name, (topic, clock), lags_ns = f"clock {part}", sample.senses.heard[part], sample.timings[part].lags_ns
    advice = "have its publisher stamp each message by a running wall clock, with use_sim_time off"
    if len(lags_ns) < 2 and sample.messages[topic] >= _FEW:
        advice += "; a tracker may also do this when it has lost its body"
        return Check(name, "failed", f"messages come on {topic}, and their stamps stand still", advice)
    if not clock.offset_ns:
        finding = "no stamps, so the time of arrival is used" + ", and the link's jitter counts as jerk" * (
            part == "base"
        )
        return graded(name, finding, advice, warns=part == "base")
    if abs(drift := _drift(lags_ns)) > _MOST_DRIFT:
        finding = f"its stamps run at {1 + drift:.2f} times this host's clock, or were set meanwhile"
        return Check(name, "failed", finding, f"{advice}; if they are, the link is falling behind")
    side = "behind" if clock.offset_ns > 0 else "ahead of"
    return Check(name, "ok", f"{_span(abs(clock.offset_ns) / 1e9)} {side} this host, which the driver maps")


def _rate(part: str, sample: Sampler) -> Check:
    name, topic, rules = f"rate {part}", sample.senses.heard[part][0], sample.setup.rules.data
    is_bottle, oldest_s = kind_of(part) == "bottle", sample.timings[part].oldest_s
    rate_hz = (sample.samples[part] if is_bottle or part == "base" else sample.messages[topic]) / sample.duration_s
    limit_s = rules.max_gap_s if is_bottle else sample.profile.safety.state_timeout_s
    whose = "the scorer allows" if is_bottle else "the gate stops at"
    finding = f"{rate_hz:.0f} Hz, at worst {oldest_s:.2f} s old; {whose} {limit_s:g} s"
    if oldest_s > _STALL_WARNS * limit_s:
        advice = f"publish {topic} faster; use a cable or the robot's own computer; keep tracked bodies in view"
        return graded(name, finding, advice, fails=oldest_s > _STALL_FAILS * limit_s, warns=True)
    is_slow = part == "base" and rate_hz < rules.min_rate_hz
    finding += f", and jerk is scored from {rules.min_rate_hz:g} Hz" * is_slow
    return graded(name, finding, f"publish {topic} faster", warns=is_slow)


def timing(sample: Sampler) -> Iterator[Check]:
    for topic, uses in sample.uses.items():
        for role in (use.role for use in uses if kind_of(use.role) in ("base", "bottle", "imu")):
            if role not in sample.senses.heard and sample.messages[topic] > sample.malformed[topic]:
                finding = f"messages come on {topic}, and none holds a {role} pose"
                advice = "bring the body into the tracker's view; on tf, name its frames as TOPIC:PARENT:CHILD"
                yield Check(f"rate {role}", "failed", finding, advice)
    # Spare odometry is only passed on: nothing stops or is scored by it.
    parts = sorted(sample.senses.heard.keys() - {"odometry"})
    yield from (_rate(part, sample) for part in parts)
    yield from (_clock(part, sample) for part in parts)
