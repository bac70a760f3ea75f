"""Who is on the ROS network, as plain values, and whether the robot can be commanded by the gate and by it alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dogbench.rig import sport
from dogbench.rig.checkup.check import Check, graded
from dogbench.rig.intake import absolute
from dogbench.task.profile import NONE, VIEWS, Profile

DOCTOR = "dogbench_doctor"
LOW_COMMAND = "/lowcmd"
_TRAJECTORY, _JOINT_STATE = "trajectory_msgs/msg/JointTrajectory", "sensor_msgs/msg/JointState"
_COMMAND_TYPES = {
    "unitree": "unitree_api/msg/Request",
    "twist": "geometry_msgs/msg/Twist",
    "twist_stamped": "geometry_msgs/msg/TwistStamped",
    "piper": _JOINT_STATE,
    "joint_state": _JOINT_STATE,
    "trajectory": _TRAJECTORY,
}
_GATE = ("dog_driver", "watchdog")
_ONLOOKERS = ("rosbag2_recorder", "_ros2cli", "rviz", "rqt", "foxglove")
_NOT_IMPLEMENTED = 3203


@dataclass(frozen=True)
class Endpoint:
    """``node`` is a full name, or empty for a bare DDS application. ``demands`` are what our QoS does not offer."""

    node: str
    type: str
    qos: str = "reliable, volatile"
    demands: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.node.rpartition("/")[2]


@dataclass(frozen=True)
class Network:
    """``faults`` is that of ``Feeds``, and ``views`` has the cameras and lidars from which a message came.

    ``probe`` is what went wrong with the sport API's Version call, and ``None`` if it was not made.
    """

    nodes: Sequence[str] = ()
    publishers: Mapping[str, Sequence[Endpoint]] = field(default_factory=dict)
    subscribers: Mapping[str, Sequence[Endpoint]] = field(default_factory=dict)
    services: Sequence[str] = ()
    players: Sequence[str] = ()
    faults: Mapping[str, str] = field(default_factory=dict)
    views: Sequence[str] = ()
    probe: str | None = None


def command_topics(profile: Profile) -> dict[str, str]:
    """With the type that the driver publishes."""
    legs, arm, gripper = profile.legs, profile.arm, profile.gripper
    topics = {absolute(control.command): _COMMAND_TYPES[control.kind] for control in (legs, arm) if control}
    if arm and arm.kind == "piper":
        topics[absolute(arm.enable)] = "std_msgs/msg/Bool"
    elif arm and gripper and gripper.command and not gripper.open_service:
        topics.setdefault(absolute(gripper.command), _TRAJECTORY)
    return topics


def command_services(profile: Profile) -> list[str]:
    legs, gripper = profile.legs, profile.gripper
    names = [legs.stand, legs.stop] if legs and legs.kind != "unitree" else []
    if gripper and profile.arm and profile.arm.kind != "piper":
        names += [gripper.open_service, gripper.close_service]
    return [absolute(name) for name in names if name]


def view_topics(profile: Profile) -> dict[str, tuple[str, str]]:
    """By sensor, the rig's topic and the type that it must have."""
    bound = ((sensor, topic) for sensor, topic in profile.sensors.items() if sensor in VIEWS and topic != NONE)
    return {sensor: (absolute(topic), VIEWS[sensor][1]) for sensor, topic in bound}


def _command(topic: str, type_name: str, network: Network) -> Check:
    name = f"command {topic}"
    takers = [end for end in network.subscribers.get(topic, ()) if not end.name.startswith(_ONLOOKERS)]
    fitting = [end for end in takers if end.type == type_name]
    if reached := [end for end in fitting if not end.demands]:
        return Check(name, "ok", f"taken by {reached[0].node or 'a bare DDS application'} ({reached[0].qos})")
    if fitting:
        finding = f"its subscriber cannot hear the driver, as it demands {' and '.join(fitting[0].demands)}"
        return Check(name, "failed", finding, "make that subscription volatile, with no deadline or liveliness lease")
    if takers:
        finding = f"its subscriber takes {takers[0].type}, and the driver sends {type_name}"
        return Check(name, "failed", finding, "correct the kind under legs or arm in the profile")
    return Check(name, "failed", "nothing subscribes", "start the robot's own driver, or correct the profile's topic")


def _probe(probe: str | None) -> Check:
    if probe is None:
        return Check("sport API", "failed", "not asked, as nothing takes requests", "mend the command topic first")
    if probe == sport.failure(sport.Call.Version, _NOT_IMPLEMENTED):
        return Check("sport API", "warning", probe, "it does answer; do the stop test on a stand before a trial")
    advice = "the dog must be on, in sport mode and reachable, and unitree_ros2's messages must be sourced"
    return graded("sport API", probe or "the Version call was answered", advice, fails=bool(probe))


def commands(profile: Profile, network: Network) -> Iterator[Check]:
    if not profile.legs:
        advice = "launch with observe:=true, or add legs to the profile"
        yield Check("command", "warning", "the profile has no legs, so the rig can only be observed", advice)
    for topic, type_name in command_topics(profile).items():
        yield _command(topic, type_name, network)
    for service in command_services(profile):
        is_there = service in network.services
        advice = "start the robot's own driver, or correct the name of this std_srvs/Trigger service in the profile"
        yield graded(f"service {service}", "offered" if is_there else "nobody offers it", advice, fails=not is_there)
    if profile.legs and profile.legs.kind == "unitree":
        yield _probe(network.probe)


def _bypass(profile: Profile, network: Network, prefix: str) -> Check:
    ours, topics = {prefix + name for name in _GATE}, [*command_topics(profile), LOW_COMMAND]
    if prefix + "cmd_vel" in topics:
        finding = f"the agent's {prefix}cmd_vel is the robot's own, with no gate between them"
        return Check("bypass", "failed", finding, "choose another namespace")
    others = [
        (end.node, topic)
        for topic in topics
        for end in network.publishers.get(topic, ())
        if end.node not in ours and end.name != DOCTOR
    ]
    if named := sorted({f"{node} publishes {topic}" for node, topic in others if node}):
        advice = f"stop it, or have it command {prefix}cmd_vel; if it is a dogbench launch, give its --namespace"
        return Check("bypass", "failed", f"past the safety gate, {', and '.join(named)}", advice)
    # A Unitree's own services are such applications.
    own = (absolute(profile.legs.command), LOW_COMMAND) if profile.legs and profile.legs.kind == "unitree" else ()
    if bare := sorted({topic for _, topic in others if topic not in own}):
        finding = f"a program that is no ROS node publishes {' and '.join(bare)}"
        return Check("bypass", "warning", finding, "unless it is part of the robot, stop it")
    return Check("bypass", "ok", f"no other node publishes {', '.join(topics)}")


def company(profile: Profile, network: Network, prefix: str) -> Iterator[Check]:
    """``prefix`` is our nodes' namespace, with a slash at each end."""
    yield _bypass(profile, network, prefix)
    finding = "; ".join(network.players) or "no simulation or replay is in this ROS domain"
    yield graded("simulation", finding, "stop it: the driver cannot be armed beside it", fails=bool(network.players))


def views(profile: Profile, network: Network) -> Iterator[Check]:
    """Warnings at most, since neither the gate nor the scorer reads them."""
    for sensor, (topic, type_name) in view_topics(profile).items():
        offered = sorted({end.type for end in network.publishers.get(topic, ())})
        if sensor in network.views:
            state = "delivers"
        elif type_name in offered:
            state = "has a publisher, and nothing came"
        else:
            state = f"is {' and '.join(offered)}, and must be {type_name}" if offered else "has no publisher"
        advice = f"start its driver, or correct sensors.{sensor} in the profile; none leaves it out"
        yield graded(f"sensor {sensor}", f"{topic} {state}", advice, warns=sensor not in network.views)
