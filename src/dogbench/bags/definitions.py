"""Message definitions, without ROS: the standard ones, our own, the vendors', and those that a bag brings."""

from functools import cache, lru_cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from dogbench.task import shipped

Definitions = dict[str, Any]

EVENT_TYPE = "water_delivery/msg/EpisodeEvent"
ROLE_TYPES = {
    "base": "nav_msgs/msg/Odometry",
    "joints": "sensor_msgs/msg/JointState",
    "imu": "sensor_msgs/msg/Imu",
    "contacts": "water_delivery/msg/Contacts",
    "bottle": "geometry_msgs/msg/PoseStamped",
    "events": EVENT_TYPE,
    "commands": "water_delivery/msg/Commands",
}
# Its vendor defines it twice, once with this field at the end. Both lengths occur, whichever a bag's recorder knew.
TWO_LENGTHS, _OPTIONAL_TAIL = "unitree_go/msg/SportModeState", "path_point"
_IDL_BORDER = "=" * 80 + "\nIDL: "


def kind_of(role: str) -> str:
    """``bottle`` for every bottle's role."""
    return role.partition("_")[0]


def type_of(role: str) -> str:
    """The type in which dogbench itself publishes and records that role."""
    return ROLE_TYPES[kind_of(role)]


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name in ("Contacts", "Command", "Commands", "EpisodeEvent", "AgentView"):
        text = (shipped.ROOT / "msg" / f"{name}.msg").read_text(encoding="utf-8")
        store.register(get_types_from_msg(text, f"water_delivery/msg/{name}"))
    return store


@cache
def load_vendor(package: str) -> None:
    """Adds that package's types to the store, if it is one of those in ``config/wire``."""
    found: Definitions = {}
    for path in sorted((shipped.ROOT / "config" / "wire").glob("*/msg/*.msg")):
        if path.parents[1].name == package:
            found |= get_types_from_msg(path.read_text(encoding="utf-8"), f"{package}/msg/{path.stem}")
    if found:
        typestore().register(found)


def _built_in(type_name: str) -> Definitions:
    if type_name not in typestore().fielddefs:
        load_vendor(type_name.partition("/")[0])
    return dict(typestore().fielddefs)


@cache
def text_of(type_name: str) -> str:
    return typestore().generate_msgdef(type_name, ros_version=2)[0]


def _types_in(found: Definitions) -> set[str]:
    nodes = [node for _, fields in found.values() for _, node in fields]
    elements = [detail[0] for kind, detail in nodes if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE)]
    return {detail for kind, detail in nodes + elements if kind == Nodetype.NAME}


@lru_cache(maxsize=64)
def definitions(type_name: str, text: str) -> Definitions:
    """The fields of that type and those inside it: from the bag's own text, or else as ROS and dogbench have them."""
    try:
        if text.startswith(_IDL_BORDER):
            parts = (part.partition("\n")[2] for part in text.split(_IDL_BORDER)[1:])
            found = {name: fields for part in parts for name, fields in get_types_from_idl(part).items()}
        else:
            found = get_types_from_msg(text, type_name) if text.strip() else {}
    except (TypesysError, RecursionError):
        found = {}
    if type_name not in found:
        return _built_in(type_name)
    if type_name == TWO_LENGTHS:
        constants, fields = found[type_name]
        found[type_name] = (constants, [field for field in fields if field[0] != _OPTIONAL_TAIL])
    # ROS 1 has time built in, so its texts leave it out.
    found = dict(get_types_from_msg("int32 sec\nuint32 nanosec", "builtin_interfaces/msg/Time")) | dict(found)
    # Some recorders store only the outermost definition.
    return found if _types_in(found) <= found.keys() else _built_in(type_name) | found
