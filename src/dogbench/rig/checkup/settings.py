"""Whether this terminal's DDS settings can reach the robot."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from dogbench.rig.checkup.check import Check, graded

_CYCLONE = "rmw_cyclonedds_cpp"
_QOS_FROM_XML = "RMW_FASTRTPS_USE_QOS_FROM_XML"
_OLDER_TAGS = {"subscriber": "data_reader", "publisher": "data_writer"}


@dataclass(frozen=True)
class Middleware:
    """``own_file`` is the user's Fast DDS profiles file, if any, and ``needed_file`` ours that it displaces."""

    rmw: str
    domain: int
    is_simulations: bool
    environment: Mapping[str, str]
    own_file: str
    needed_file: Path


def _leaves(element: ElementTree.Element, above: str) -> Iterator[str]:
    for child in element:
        path = f"{above}/{child.tag.rpartition('}')[2]}"
        yield from _leaves(child, path) if len(child) else [f"{path} = {(child.text or '').strip()}"]


def _defaults(path: Path | str) -> set[str]:
    """The settings of a file's default profiles."""
    found = set[str]()
    for element in ElementTree.parse(path).iter():
        if element.get("is_default_profile") == "true":
            tag = element.tag.rpartition("}")[2]
            found.update(_leaves(element, _OLDER_TAGS.get(tag, tag)))
    return found


def _own_file(middleware: Middleware, is_unitree: bool) -> Check:
    name, path = "Fast DDS profiles", middleware.own_file
    try:
        lacking = sorted(_defaults(middleware.needed_file) - _defaults(path))
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return Check(name, "failed", f"{path} cannot be read: {cause}", "mend it, or unset the variable that names it")
    lacking += [f"{_QOS_FROM_XML}=1 beside it"] * (middleware.environment.get(_QOS_FROM_XML) != "1")
    if not (lacking and is_unitree):
        return Check(name, "ok", f"{path} is in use")
    finding = f"the longer SportModeState will be dropped, as {path} lacks {', '.join(lacking)}"
    advice = f"copy both profiles of {middleware.needed_file} into it, and export {_QOS_FROM_XML}=1"
    return Check(name, "failed", finding, advice)


def _domain(middleware: Middleware, is_unitree: bool, is_rehearsal: bool, hears_robot: bool) -> Check:
    domain, advice = middleware.domain, "open a new terminal, or export the robot's ROS_DOMAIN_ID"
    if is_rehearsal:
        return Check("domain", "ok", f"{domain}, a rehearsal's: this is the emulator, and no robot")
    if middleware.is_simulations:
        return Check("domain", "failed", f"{domain} is kept for simulations, and the real launch refuses it", advice)
    is_odd = is_unitree and domain != 0 and not hears_robot
    return graded("domain", f"{domain}{', and a Unitree is in 0' * is_odd}", advice, fails=is_odd)


def _discovery(environment: Mapping[str, str], is_rehearsal: bool, hears_robot: bool) -> Check:
    limits = {"ROS_LOCALHOST_ONLY": ("1",), "ROS_AUTOMATIC_DISCOVERY_RANGE": ("LOCALHOST", "OFF")}
    set_by = [name for name, values in limits.items() if environment.get(name) in values]
    if not set_by:
        return Check("discovery", "ok", "not limited to this host")
    if environment.get("ROS_STATIC_PEERS") and "ROS_LOCALHOST_ONLY" not in set_by:
        return Check("discovery", "ok", "limited to this host and ROS_STATIC_PEERS")
    finding = f"limited to this host by {' and '.join(set_by)}"
    advice = f"unset {' '.join(set_by)}, unless the robot's driver and the operator are both on this computer"
    return graded("discovery", finding, advice, fails=not (is_rehearsal or hears_robot), warns=not is_rehearsal)


def settings(middleware: Middleware, is_unitree: bool, has_emulator: bool, hears_robot: bool) -> Iterator[Check]:
    is_rehearsal = has_emulator and middleware.is_simulations
    is_other = is_unitree and middleware.rmw != _CYCLONE and not is_rehearsal
    finding = middleware.rmw + f", where Unitree prescribes {_CYCLONE}" * is_other
    advice = f"install it, and export RMW_IMPLEMENTATION={_CYCLONE}"
    yield graded("middleware", finding, advice, warns=is_other)
    yield _domain(middleware, is_unitree, is_rehearsal, hears_robot)
    yield _discovery(middleware.environment, is_rehearsal, hears_robot)
    if middleware.own_file and "fastrtps" in middleware.rmw:
        yield _own_file(middleware, is_unitree)
