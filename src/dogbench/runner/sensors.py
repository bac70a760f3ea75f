"""The simulator's state as the messages that a robot would publish."""

import math
from collections.abc import Sequence

from dogbench.bags.definitions import type_of
from dogbench.bags.packer import Packer, header, stamp_bytes
from dogbench.episode.action import Action, by_joint
from dogbench.sim.backend import State
from dogbench.sim.controller import Controller
from dogbench.sim.model import BASE_LINK
from dogbench.task.frames import SCENE_FRAME, felt
from dogbench.task.profile import bottle_roles
from dogbench.task.robot import ARM, ARM_JOINTS, FINGERS, JOINTS
from dogbench.task.scene import MAX_BOTTLES
from dogbench.task.task import CONTROL_PERIOD_S

Message = tuple[str, bytes]
_NO_ARM = (math.nan,) * len(ARM_JOINTS)
CONTACT_FIELDS = (
    *(f"{part}_impulse_n_s" for part in ("foot", "grip", "collision", "trunk_on_ground", "person")),
    "peak_collision_force_n",
)
_SIDES = ("requested", "applied")
COMMAND_FIELDS = tuple(f"{side}.{field}" for side in _SIDES for field in ("twist", "arm_rad", "gripper_m"))


class Sensors:
    def __init__(self, bottles: int) -> None:
        in_scene, on_base, zeros = (
            {"header": header(0, SCENE_FRAME)},
            {"header": header(0, BASE_LINK)},
            [0.0] * len(JOINTS),
        )
        fields = ("position", "velocity", "effort")
        self._base = Packer(type_of("base"), {**in_scene, "child_frame_id": BASE_LINK}, ("pose.pose", "twist.twist"))
        self._joints = Packer(type_of("joints"), {"name": JOINTS, **dict.fromkeys(fields, zeros)}, fields)
        self._imu = Packer(type_of("imu"), on_base, ("orientation", "angular_velocity", "linear_acceleration"))
        self._bottle = Packer(type_of("bottle"), in_scene, ("pose",))
        self._contacts = Packer(type_of("contacts"), on_base, CONTACT_FIELDS)
        self._velocity_commands = Packer(type_of("commands"), {}, COMMAND_FIELDS)
        joint_fields = dict.fromkeys(("joint_positions", "joint_torques"), zeros)
        paths = [*COMMAND_FIELDS, *(f"{side}.{field}" for side in _SIDES for field in joint_fields)]
        self._joint_commands = Packer(type_of("commands"), dict.fromkeys(_SIDES, joint_fields), paths)
        self._bottle_roles, self._no_bottles = bottle_roles(bottles), [0.0] * (MAX_BOTTLES - bottles)
        self._velocity: Sequence[float] = (0.0, 0.0, 0.0)

    def read(self, t_ns: int, state: State, imu: Sequence[float] | None = None) -> list[Message]:
        """``imu`` is as an observation has it, and stands in for the true one."""
        stamp, quat = stamp_bytes(t_ns), state.base_pose[3:]
        was, self._velocity = self._velocity, state.base_velocity_in_scene
        feet, grips, hit, trunk, person, peak = state.touches
        inertial = (
            (imu[:4], imu[4:7], imu[7:])
            if imu
            else (quat, state.base_twist[3:], felt(quat, self._velocity, was, CONTROL_PERIOD_S))
        )
        messages = [
            ("base", self._base(stamp, state.base_pose, state.base_twist)),
            ("joints", self._joints(stamp, *state.joints)),
            ("imu", self._imu(stamp, *inertial)),
            ("contacts", self._contacts(stamp, feet, grips + self._no_bottles, (hit,), (trunk,), (person,), (peak,))),
        ]
        for role, pose in zip(self._bottle_roles, state.bottles, strict=True):
            messages.append((role, self._bottle(stamp, pose)))
        return messages

    def commands(self, t_ns: int, action: Action, controller: Controller) -> Message:
        stamp, setpoints = stamp_bytes(t_ns), controller.setpoints
        requested = (
            action.twist,
            action.arm_rad or _NO_ARM,
            (math.nan if action.gripper_m is None else action.gripper_m,),
        )
        applied = (controller.twist, setpoints[ARM], (sum(setpoints[FINGERS]),))
        if not action.is_joint_level:
            return "commands", self._velocity_commands(stamp, *requested, *applied)
        torques = [controller.torques.get(joint, math.nan) for joint in range(len(JOINTS))]
        positions = [
            angle if math.isnan(torque) else math.nan for angle, torque in zip(setpoints, torques, strict=True)
        ]
        asked = (by_joint(action.joint_positions), by_joint(action.joint_torques))
        return "commands", self._joint_commands(stamp, *requested, *applied, *asked, positions, torques)
