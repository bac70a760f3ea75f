"""A simulated state as the messages of a Go2, a Piper and a motion-capture system, each on a wrong clock."""

import cmath
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dogbench.bags.calibration import Transform, inverse
from dogbench.bags.definitions import definitions
from dogbench.bags.layout import Layout
from dogbench.bags.packer import Packer, header, serialise, stamp_bytes
from dogbench.bags.vendors import LOW_STATE, SPORT_STATE, TICK_WRAP_NS, UNITREE_JOINTS, UNITREE_LEGS
from dogbench.episode.episode import Floats
from dogbench.rig.intake import absolute
from dogbench.sim.backend import State
from dogbench.task.frames import SCENE_FRAME, felt, product, quat_of_yaw
from dogbench.task.profile import NONE, Placement, Profile, bottle_roles
from dogbench.task.robot import ARM, FINGERS, JOINTS, LEGS
from dogbench.task.task import CONTROL_PERIOD_S

POSE, JOINT_STATE = "geometry_msgs/msg/PoseStamped", "sensor_msgs/msg/JointState"
_RATES_HZ = {"low": 500, "sport": 300, "arm": 200, "mocap": 100}
_PATH_POINTS = bytes(280)
_DAY_NS = 86_400 * 10**9
_FAST = 1 + 40e-6  # as a crystal may run
_MOCAP_NOISE_M = 0.0003
_HEADING_DRIFT_RAD_M, _ODOMETRY_SCALE = 0.02, 1.03
_FOOT_COUNTS = (14, 0.9)  # with no load, and for each newton
_LEGS = [JOINTS.index(name) for name in UNITREE_JOINTS]
_MOTORS = tuple(f"motor_state[{motor}].{field}" for field in ("q", "dq", "tau_est") for motor in range(len(_LEGS)))
_HEAT = tuple(f"motor_state[{motor}].temperature" for motor in range(len(_LEGS)))
_IMU = tuple(f"imu_state.{field}" for field in ("quaternion", "gyroscope", "accelerometer"))

# Topic, when it is sent on the simulation's clock, and bytes.
Sent = tuple[str, int, bytes]


class _Form:
    """Blank messages of one type, to fill in."""

    def __init__(self, type_name: str) -> None:
        self._blank = np.frombuffer(serialise(type_name, {}), np.uint8)
        self._layout = Layout(definitions(type_name, ""), type_name, self._blank.tobytes())

    def filled(self, count: int, fields: dict[tuple[str, ...], Any]) -> list[bytes]:
        rows = np.tile(self._blank, (count, 1))
        for paths, values in fields.items():
            self._layout.put(rows, paths, values)
        return [row.tobytes() for row in rows]


def _between(before: Sequence[float], after: Sequence[float], shares: Floats) -> Floats:
    return np.asarray(before + shares[:, None] * np.subtract(after, before))


def _poses(before: Sequence[float], after: Sequence[float], shares: Floats) -> Floats:
    same_side = 1 if np.dot(before[3:], after[3:]) >= 0 else -1
    poses = _between([*before[:3], *(same_side * part for part in before[3:])], after, shares)
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return poses


class Telemetry:
    """``types`` gives each topic's type. The other public fields are what the robot says of itself."""

    def __init__(self, profile: Profile, bottles: int, offsets_rad: Sequence[float]) -> None:
        self.battery_percent, self.motors_c, self.mode, self.error_code = 87, 38, 0, 0
        self.hidden: set[str] = set()
        self._low, self._sport = (absolute(profile.sensors[sensor]) for sensor in ("battery", "odometry"))
        self._arm = absolute(profile.topics["joints"].partition("+")[2]) if profile.arm else ""
        bound = profile.bindings(bottles)
        tracked = {
            role: absolute(bound[role]) for role in ("base", *bottle_roles(bottles)) if bound.get(role, NONE) != NONE
        }
        frame = next(iter(profile.frames), SCENE_FRAME)
        into = inverse(profile.frames.get(frame, Placement()))
        self._tracked = {
            role: (topic, Transform(into, inverse(profile.markers.get(role, Placement()))))
            for role, topic in tracked.items()
            if topic != self._sport
        }
        self.types = {self._low: LOW_STATE, self._sport: SPORT_STATE} | ({self._arm: JOINT_STATE} if self._arm else {})
        self.types |= {topic: POSE for topic, _ in self._tracked.values()}
        self._forms, self._offsets_rad = (_Form(LOW_STATE), _Form(SPORT_STATE)), offsets_rad
        self._pose = Packer(POSE, {"header": header(0, frame)}, ("pose",))
        sizes = {"position": [0.0] * 7, "velocity": [0.0] * 6, "effort": [0.0] * 7}
        names = [*(f"joint{number}" for number in range(1, 7)), "gripper"]
        self._joints = Packer(JOINT_STATE, {"name": names, **sizes}, list(sizes))
        self._odometry, self._heading_rad, self._noise = complex(4.0, -2.5), 2.1, np.random.default_rng(0)

    @staticmethod
    def _moments(stream: str, end_ns: int) -> tuple[Floats, Any]:
        """How far through the control period each message is, and its time."""
        count = round(_RATES_HZ[stream] * CONTROL_PERIOD_S)
        shares = np.arange(1, count + 1) / count
        return shares, end_ns - ((1 - shares) * CONTROL_PERIOD_S * 1e9).astype(np.int64)

    def _imu(self, before: State, after: State, shares: Floats) -> Floats:
        """Its heading is that of the odometry."""
        turn = quat_of_yaw(self._heading_rad)
        ends = ([0, 0, 0, *product(turn, state.base_pose[3:])] for state in (before, after))
        quat = _poses(next(ends), next(ends), shares)[:, [6, 3, 4, 5]]
        force = felt(after.base_pose[3:], after.base_velocity_in_scene, before.base_velocity_in_scene, CONTROL_PERIOD_S)
        return np.hstack([quat, np.tile([*after.base_twist[3:], *force], (len(shares), 1))])

    def _low_states(self, before: State, after: State, end_ns: int) -> Iterator[Sent]:
        shares, times = self._moments("low", end_ns)
        angles = _between(before.joints[0], after.joints[0], shares)[:, _LEGS]
        rates = np.tile(np.array(after.joints[1:])[:, _LEGS].ravel(), (len(shares), 1))
        forces = [after.touches.feet[LEGS.index(leg)] / CONTROL_PERIOD_S for leg in UNITREE_LEGS]
        fields = {
            _MOTORS: np.hstack([angles, rates]),
            _IMU: self._imu(before, after, shares),
            _HEAT: [self.motors_c] * len(_HEAT),
            ("bms_state.soc",): self.battery_percent,
            ("foot_force",): [min(_FOOT_COUNTS[0] + _FOOT_COUNTS[1] * force, 1000) for force in forces],
            ("tick",): (((times * _FAST).astype(np.int64) - 12 * 10**9) % TICK_WRAP_NS // 10**6)[:, None],
        }
        return zip([self._low] * len(times), times.tolist(), self._forms[0].filled(len(times), fields), strict=True)

    def _sport_states(self, before: State, after: State, end_ns: int) -> Iterator[Sent]:
        shares, times = self._moments("sport", end_ns)
        step = complex(*after.base_pose[:2]) - complex(*before.base_pose[:2])
        was, self._odometry = self._odometry, self._odometry + step * cmath.rect(_ODOMETRY_SCALE, self._heading_rad)
        ends = [(at.real, at.imag, state.base_pose[2]) for at, state in ((was, before), (self._odometry, after))]
        sec, nanosec = np.divmod((times * _FAST).astype(np.int64) + 19_000 * _DAY_NS, 10**9)
        fields = {
            ("position",): _between(ends[0], ends[1], shares),
            _IMU: self._imu(before, after, shares),
            ("stamp.sec",): sec[:, None],
            ("stamp.nanosec",): nanosec[:, None],
            ("mode",): self.mode,
            ("error_code",): self.error_code,
        }
        self._heading_rad += _HEADING_DRIFT_RAD_M * abs(step)
        for index, data in enumerate(self._forms[1].filled(len(times), fields)):
            yield self._sport, int(times[index]), data + _PATH_POINTS * (index % 2)

    def _arm_states(self, before: State, after: State, end_ns: int) -> Iterator[Sent]:
        shares, times = self._moments("arm", end_ns)
        for t_ns, now in zip(times.tolist(), _between(before.joints[0], after.joints[0], shares), strict=True):
            positions = [*(now[ARM] - self._offsets_rad), now[FINGERS].sum()]
            rest = (after.joints[1][ARM], [*after.joints[2][ARM], 0.0])
            yield self._arm, t_ns, self._joints(stamp_bytes(t_ns + 20_000 * _DAY_NS), positions, *rest)

    def _captures(self, before: State, after: State, end_ns: int) -> Iterator[Sent]:
        shares, times = self._moments("mocap", end_ns)
        bodies = zip((before.base_pose, *before.bottles), (after.base_pose, *after.bottles), strict=True)
        for role, ends in zip(("base", *bottle_roles(len(after.bottles))), bodies, strict=True):
            if role in self._tracked and role not in self.hidden:
                topic, transform = self._tracked[role]
                poses = _poses(*ends, shares)
                position, quat = transform(poses[:, :3], poses[:, 3:])
                position += self._noise.normal(0, _MOCAP_NOISE_M, position.shape)
                for t_ns, pose in zip(times.tolist(), np.hstack([position, quat]).tolist(), strict=True):
                    yield topic, t_ns, self._pose(stamp_bytes(t_ns + _DAY_NS), pose)

    def between(self, before: State, after: State, end_ns: int) -> list[Sent]:
        """All that is sent in the control period that ends then."""
        streams = [self._low_states, self._sport_states, self._captures, *[self._arm_states] * bool(self._arm)]
        return [message for stream in streams for message in stream(before, after, end_ns)]
