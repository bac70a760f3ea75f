"""The profile file: which topic plays which role, and what a rig's sensors cover."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from dogbench.task import files
from dogbench.task.files import Angle, FieldError, Model, Point, choices
from dogbench.task.robot import JOINTS

Role = Literal["base", "joints", "imu", "contacts", "bottle", "events", "commands"]


class FrameInScene(Model):
    """Where a frame's origin lies in the scene, and how its x axis is turned."""

    position: Point = (0.0, 0.0, 0.0)
    yaw: Angle = 0.0


class Profile(Model):
    name: str
    topics: dict[Role, str] = Field(default_factory=dict)
    contacts_cover: tuple[Literal["feet", "gripper", "body"], ...] = ("feet",)
    frames: dict[str, FrameInScene] = Field(default_factory=dict)
    joint_names: dict[str, str] = Field(default_factory=dict)

    @field_validator("joint_names")
    @classmethod
    def _onto_our_joints(cls, names: dict[str, str]) -> dict[str, str]:
        for theirs, ours in names.items():
            if ours not in JOINTS:
                raise FieldError(theirs, f"no joint is called {ours!r}; {choices(ours, list(JOINTS))}")
            if list(names.values()).count(ours) > 1:
                raise FieldError(theirs, f"{ours!r} is given to two joints")
        return names

    @field_validator("frames")
    @classmethod
    def _as_read_from_bags(cls, frames: dict[str, FrameInScene]) -> dict[str, FrameInScene]:
        """ROS 1 wrote frames with a leading slash."""
        return {name.lstrip("/"): frame for name, frame in frames.items()}

    def bindings(self, bottles: int) -> dict[str, str]:
        """Role to topic. Further bottles are ``bottle_2`` and so on, on topics with the same suffix."""
        bound: dict[str, str] = {str(role): topic for role, topic in self.topics.items()}
        if "bottle" in bound:
            bound |= {role: bound["bottle"] + role.removeprefix("bottle") for role in bottle_roles(bottles)}
        return bound


def bottle_roles(bottles: int) -> list[str]:
    return ["bottle", *(f"bottle_{number}" for number in range(2, bottles + 1))]


def load_profile(name_or_path: str | Path = "sim") -> Profile:
    return files.load(Profile, "profiles", name_or_path)
