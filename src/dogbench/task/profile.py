"""The profile file: which topic plays which role, how a rig's readings become ours, and how it is commanded."""

import difflib
import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from dogbench.errors import InputError
from dogbench.task import files, shipped
from dogbench.task.controls import ArmControl, GripperJoint, LegControl, Safety, Tolerances
from dogbench.task.files import Angle, FieldError, Model, Point, choices
from dogbench.task.frames import Quaternion, quat_of_yaw
from dogbench.task.robot import ARM_JOINTS, JOINTS
from dogbench.task.scene import MAX_BOTTLES

NONE = "none"
Role = Literal["base", "joints", "imu", "contacts", "bottle", "events", "commands"]
Sensor = Literal["odometry", "battery", "remote", "color", "color_info", "depth", "depth_info", "scan", "points"]
# Cameras and lidars: the topic on which the driver passes each on, and its type.
VIEWS = {
    "color": ("camera/color/image_raw", "sensor_msgs/msg/Image"),
    "color_info": ("camera/color/camera_info", "sensor_msgs/msg/CameraInfo"),
    "depth": ("camera/depth/image_raw", "sensor_msgs/msg/Image"),
    "depth_info": ("camera/depth/camera_info", "sensor_msgs/msg/CameraInfo"),
    "scan": ("scan", "sensor_msgs/msg/LaserScan"),
    "points": ("points", "sensor_msgs/msg/PointCloud2"),
}


def bottle_roles(bottles: int) -> list[str]:
    return ["bottle", *(f"bottle_{number}" for number in range(2, bottles + 1))]


def _topic_name(text: str) -> str:
    return NONE if text.strip().lower() == NONE else text.strip()


TopicName = Annotated[str, AfterValidator(_topic_name)]


class Placement(Model):
    """Where one frame lies in another. ``orientation`` is for a turn that is not about z alone."""

    position: Point = (0.0, 0.0, 0.0)
    yaw: Angle = 0.0
    orientation: Quaternion | None = None

    @model_validator(mode="after")
    def _turns_once(self) -> "Placement":
        if self.orientation and self.yaw:
            raise FieldError("yaw", "give a yaw or an orientation, not both")
        if self.orientation and abs(math.hypot(*self.orientation) - 1) > 0.02:
            raise FieldError("orientation", "must be a unit quaternion [x, y, z, w], such as [0, 0, 0, 1]")
        return self

    @property
    def quat_xyzw(self) -> Quaternion:
        x, y, z, w = quat = self.orientation or quat_of_yaw(self.yaw)
        size = math.hypot(*quat)
        return (x / size, y / size, z / size, w / size)


class Profile(Model):
    name: str
    description: str = ""
    topics: dict[Role, TopicName] = Field(default_factory=dict)
    sensors: dict[Sensor, TopicName] = Field(default_factory=dict)
    contacts_cover: tuple[Literal["feet", "gripper", "body"], ...] = ("feet",)
    clock: Literal["robot"] | None = None
    yaw_only: bool | None = None
    frames: dict[str, Placement] = Field(default_factory=dict)
    markers: dict[str, Placement] = Field(default_factory=dict)
    joint_names: dict[str, str] = Field(default_factory=dict)
    joint_offsets_rad: dict[str, Angle] = Field(default_factory=dict)
    reversed_joints: tuple[str, ...] = ()
    gripper: GripperJoint | None = None
    robot: str | None = None
    legs: LegControl | None = None
    arm: ArmControl | None = None
    safety: Safety = Field(default_factory=Safety)
    tolerances: Tolerances = Field(default_factory=Tolerances)

    @model_validator(mode="before")
    @classmethod
    def _over_its_base(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data.keys() - {"based_on", *cls.model_fields}:
            if difflib.get_close_matches(str(key).lower(), ["based_on"], cutoff=0.8):
                raise FieldError(str(key), "unknown key; did you mean 'based_on'?")
        if "based_on" not in data:
            return data
        own, name = {key: value for key, value in data.items() if value is not None}, data["based_on"]
        own.pop("based_on", None)
        if name is None:
            return own
        if name not in shipped.names("profiles"):
            raise FieldError("based_on", f"must be a shipped profile; {choices(name, shipped.names('profiles'))}")
        return _merged(load_profile(name).model_dump(exclude_defaults=True, exclude={"name", "description"}), own)

    @field_validator("clock", "gripper", "legs", "arm", mode="before")
    @classmethod
    def _none_leaves_it_out(cls, value: Any) -> Any:
        return None if isinstance(value, str) and value.lower() == NONE else value

    @field_validator("joint_names")
    @classmethod
    def _onto_our_joints(cls, names: dict[str, str]) -> dict[str, str]:
        for theirs, ours in names.items():
            if ours not in JOINTS:
                raise FieldError(theirs, f"no joint is called {ours!r}; {choices(ours, list(JOINTS))}")
            if list(names.values()).count(ours) > 1:
                raise FieldError(theirs, f"{ours!r} is given to two joints")
        return names

    @field_validator("joint_offsets_rad", "reversed_joints")
    @classmethod
    def _by_our_names(cls, joints: Any) -> Any:
        for name in joints:
            if name not in JOINTS:
                raise ValueError(f"takes dogbench's joint names, not {name!r}; {choices(name, list(JOINTS))}")
        return joints

    @field_validator("frames")
    @classmethod
    def _as_read_from_bags(cls, frames: dict[str, Placement]) -> dict[str, Placement]:
        """ROS 1 wrote frames with a leading slash."""
        return {name.lstrip("/"): frame for name, frame in frames.items()}

    @field_validator("markers")
    @classmethod
    def _on_known_bodies(cls, markers: dict[str, Placement]) -> dict[str, Placement]:
        bodies = ["base", "imu", *bottle_roles(MAX_BOTTLES)]
        for name in markers.keys() - set(bodies):
            raise FieldError(name, f"unknown body; {choices(name, bodies[:4])}")
        return markers

    @model_validator(mode="after")
    def _piper_has_its_gripper(self) -> "Profile":
        if self.arm and self.arm.kind == "piper" and not self.gripper:
            raise FieldError("gripper", "missing; a Piper closes its gripper unless every command gives the opening")
        return self

    def bindings(self, bottles: int) -> dict[str, str]:
        """Role to topic. Further bottles are ``bottle_2`` and so on, on topics with the same suffix."""
        bound: dict[str, str] = {str(role): topic for role, topic in self.topics.items()}
        if bound.get("bottle", NONE) != NONE:
            bound |= {role: bound["bottle"] + role.removeprefix("bottle") for role in bottle_roles(bottles)}
        return bound

    @property
    def arm_joint_names(self) -> list[str]:
        """The rig's own, in the order of ``ARM_JOINTS``."""
        theirs = {ours: name for name, ours in self.joint_names.items()}
        return [theirs.get(name, name) for name in ARM_JOINTS]

    @property
    def level_frames(self) -> dict[str, Placement]:
        """The frames that are left to the scorer, which only shifts and turns about z.

        If one has an ``orientation``, calibration places them all: it renames them ``map``, which may be listed too.
        """
        return {} if any(frame.orientation for frame in self.frames.values()) else self.frames

    def relayed(self) -> "Profile":
        """The profile of what the driver publishes for this rig: our topics, with every correction already made."""
        ours = load_profile().topics
        own = {role: ours[role] for role, topic in self.topics.items() if topic != NONE}
        if "base" not in own:
            raise InputError(f"profile {self.name!r}: topics.base: missing; a live rig needs its pose or odometry")
        if self.sensors.get("odometry", NONE) in (NONE, self.topics["base"]):
            own["base"] = "odom"
        own |= {"events": ours["events"], "commands": ours["commands"]}
        return Profile(name=self.name, topics=own, contacts_cover=self.contacts_cover, yaw_only=self.yaw_only)


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Key by key within each section. One of another ``kind`` is replaced whole, as its topics would be wrong."""
    merged = base | own
    for key, section in own.items():
        was = base.get(key)
        if isinstance(section, dict) and isinstance(was, dict) and section.get("kind") in (None, was.get("kind")):
            given = {name: value for name, value in section.items() if value is not None}
            # A joint that is given a new name loses its old one.
            renamed = given.values() if key == "joint_names" else ()
            merged[key] = {name: value for name, value in was.items() if value not in renamed} | given
    return merged


def load_profile(name_or_path: str | Path = "sim") -> Profile:
    return files.load(Profile, "profiles", name_or_path)
