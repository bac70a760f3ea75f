"""From a rig's own messages to ours, on this host's clock, by the decoders that read its bags."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from dogbench.bags.calibration import Calibration
from dogbench.bags.columns import DECODERS, TF_TYPES
from dogbench.bags.definitions import definitions, kind_of, type_of
from dogbench.bags.layout import Layout, Layouts, MalformedError, Rows
from dogbench.bags.packer import Packer, header, stamp_bytes
from dogbench.bags.tape import Stamped
from dogbench.bags.transforms import BASE_FRAMES
from dogbench.bags.vendors import LOW_STATE, SPORT_STATE, TICK_WRAP_NS
from dogbench.episode.episode import Contacts, Imu, Joints, Poses
from dogbench.rig.clock import ClockMap
from dogbench.rig.senses import Pose, Senses, tilt_deg
from dogbench.rig.vitals import Vitals
from dogbench.runner.sensors import CONTACT_FIELDS
from dogbench.sim.model import BASE_LINK
from dogbench.task.frames import into_frame, turn_between
from dogbench.task.profile import NONE, Profile
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS, Robot

_TWIST_NS = 40_000_000
_SPORT_STATE_BYTES = 236
_MOST_STREAMS = 100
_IMU_FIELDS = {
    "sensor_msgs/msg/Imu": ("angular_velocity", "linear_acceleration"),
    **dict.fromkeys((LOW_STATE, SPORT_STATE), ("imu_state.gyroscope", "imu_state.accelerometer")),
}


@dataclass(frozen=True)
class Use:
    """What a topic is read for: a role, ``odometry`` beside a better base pose, or a vital sign."""

    role: str
    frames: tuple[str, ...] = ()

    @property
    def decoders(self) -> dict[str, Any]:
        return DECODERS.get("base" if self.role == "odometry" else kind_of(self.role), {})


def absolute(name: str) -> str:
    """A live rig's names count from the root."""
    return "/" + name.strip().lstrip("/")


def uses_of(profile: Profile, bottles: int) -> dict[str, list[Use]]:
    bound = {role: name for role, name in profile.bindings(bottles).items() if kind_of(role) != "events"}
    bound |= {sensor: profile.sensors.get(sensor, NONE) for sensor in ("battery", "remote")}
    odometry = profile.sensors.get("odometry", NONE)
    if odometry != bound.get("base"):
        bound["odometry"] = odometry
    if profile.legs and profile.legs.kind == "unitree":
        bound["stance"] = odometry
    uses = defaultdict(list)
    for role, names in bound.items():
        for name, *frames in (part.split(":") for part in names.split("+") if names != NONE and role != "commands"):
            uses[absolute(name)].append(Use(role, tuple(frame.lstrip("/") for frame in frames)))
    return dict(uses)


class Intake:
    """Poses and joints are passed on one for one. The IMU, the feet and spare odometry are thinned to one a call."""

    def __init__(self, profile: Profile, robot: Robot | None, bottles: int = 1) -> None:
        self.uses, self.senses = uses_of(profile, bottles), Senses()
        self.malformed = Counter[str]()
        self.wants_odometry = self.wants_stance = True
        self._calibration, self._vitals = Calibration(profile, robot), Vitals(self.senses).readers
        self._layouts: dict[str, Layouts] = {}
        self._clocks: dict[tuple[str, str, object], ClockMap] = {}
        self._packers: dict[object, Packer] = {}
        self._trails: dict[str, deque[tuple[int, list[float]]]] = defaultdict(deque)
        self._felt_ns = 0

    def types(self, use: Use) -> list[str]:
        """The message types that can serve."""
        return list(self._vitals.get(use.role) or use.decoders)

    def feed(self, topic: str, type_name: str, messages: Sequence[bytes], now_ns: int) -> list[Stamped]:
        """The messages that have come on one topic since the last call."""
        unwanted = ("odometry",) * (not self.wants_odometry) + ("stance",) * (not self.wants_stance)
        if not (uses := [use for use in self.uses[topic] if use.role not in unwanted]):
            return []
        if type_name not in self._layouts:
            self._layouts[type_name] = Layouts(definitions(type_name, ""), type_name)
        if type_name == SPORT_STATE:  # so that both of its lengths make one batch
            messages = [message[:_SPORT_STATE_BYTES] for message in messages]
        out: list[Stamped] = []
        for size, alike in groupby(messages, len):
            every = np.frombuffer(b"".join(alike), np.uint8).reshape(-1, size)
            for layout, which in self._layouts[type_name].group(every):
                rows = every[which]
                try:
                    if layout is None:
                        raise MalformedError
                    for use in uses:
                        self._take(use, topic, type_name, layout, rows, now_ns, out)
                except (MalformedError, KeyError, ValueError):
                    self.malformed[topic] += len(rows)
        return out

    def _take(
        self, use: Use, topic: str, type_name: str, layout: Layout, rows: Rows, now_ns: int, out: list[Stamped]
    ) -> None:
        role = use.role
        if read := self._vitals.get(role, {}).get(type_name):
            read(layout, rows, now_ns)
        if type_name not in use.decoders:
            return
        is_thinned = role in ("imu", "odometry") or (role == "contacts" and type_name != type_of(role))
        rows = rows[-1:] if is_thinned else rows
        for key, series in use.decoders[type_name](layout, rows):
            if type_name in TF_TYPES and not (
                key[-len(use.frames) :] == use.frames if use.frames else key[1] in BASE_FRAMES
            ):
                continue
            if (clock := self._clocks.get((role, topic, key))) is None:
                if len(self._clocks) > _MOST_STREAMS:
                    raise MalformedError
                clock = self._clocks[role, topic, key] = ClockMap(TICK_WRAP_NS * (type_name == LOW_STATE))
            if isinstance(series, Poses):
                self._poses(role, series, (topic, clock), now_ns, out)
            elif isinstance(series, Joints):
                self._joints(series, (topic, clock), now_ns, out)
            elif isinstance(series, Imu):
                self._imu(series, layout.pick(rows, _IMU_FIELDS[type_name])[0].tolist(), (topic, clock), now_ns, out)
            else:
                self._contacts(series, clock, now_ns, out)

    def _packer(self, key: object, role: str, template: dict[str, Any], paths: Sequence[str]) -> Packer:
        self._packers[key] = Packer(type_of(role), template, paths)
        return self._packers[key]

    def _poses(self, role: str, poses: Poses, source: tuple[str, ClockMap], now_ns: int, out: list[Stamped]) -> None:
        poses, senses = self._calibration.poses(role, poses), self.senses
        frame, is_bottle = poses.frame, kind_of(role) == "bottle"
        pack = self._packers.get((is_bottle, frame)) or self._packer(
            (is_bottle, frame),
            "bottle" if is_bottle else "base",
            {"header": header(0, frame), "child_frame_id": BASE_LINK},
            ("pose",) if is_bottle else ("pose.pose", "twist.twist"),
        )
        values = np.concatenate([poses.position_m, poses.quat_xyzw], axis=1).tolist()
        # A tracker that has lost its body sends NaN or a zero quaternion, which is silence.
        seen = [
            (t_ns, pose)
            for t_ns, pose in zip(poses.t_ns.tolist(), values, strict=True)
            if math.isfinite(sum(pose)) and abs(math.hypot(*pose[3:]) - 1) < 0.1
        ]
        stamps = source[1].map([t_ns for t_ns, _ in seen], now_ns) if seen else []
        if not (fresh := [(t_ns, pose) for t_ns, (_, pose) in zip(stamps, seen, strict=True) if t_ns]):
            return
        t_ns, pose = fresh[-1]
        twists = [] if is_bottle else [self._twist(role, t_ns, pose)]
        out += [(role, at_ns, pack(stamp_bytes(at_ns), values, *twists)) for at_ns, values in fresh]
        if twists:
            senses.twists[role] = twists[0]
        if role == "base" and (role not in senses.poses or senses.poses[role].values[:2] != pose[:2]):
            senses.base_changed_ns = t_ns
        senses.poses[role], senses.heard[role] = Pose(pose, frame), source

    def _twist(self, role: str, t_ns: int, pose: list[float]) -> list[float]:
        """In the base's frame, from poses: vendors disagree on the frame of the velocity that they report."""
        trail = self._trails[role]
        trail.append((t_ns, pose))
        while len(trail) > 2 and t_ns - trail[1][0] >= _TWIST_NS:
            trail.popleft()
        then_ns, then = trail[0]
        moved = into_frame(pose[3:], [now - was for now, was in zip(pose[:3], then, strict=False)])
        span_s = max(t_ns - then_ns, _TWIST_NS / 2) / 1e9
        return [part / span_s for part in (*moved, *turn_between(then[3:], pose[3:]))]

    def _joints(self, joints: Joints, source: tuple[str, ClockMap], now_ns: int, out: list[Stamped]) -> None:
        joints, fields = self._calibration.joints(joints), ("position", "velocity", "effort")
        if not (names := joints.names):
            return
        pack = self._packers.get(names) or self._packer(
            names, "joints", {"name": names, **dict.fromkeys(fields, [0.0] * len(names))}, fields
        )
        columns = (joints.position.tolist(), joints.velocity.tolist(), joints.effort.tolist())
        stamps = source[1].map(joints.t_ns.tolist(), now_ns)
        if not (fresh := [row for row in zip(stamps, *columns, strict=True) if row[0]]):
            return
        out += [("joints", t_ns, pack(stamp_bytes(t_ns), *values)) for t_ns, *values in fresh]
        self.senses.joints.update(zip(names, zip(*fresh[-1][1:], strict=True), strict=True))
        for part, first in (("legs", LEG_JOINTS[0]), ("arm", ARM_JOINTS[0])):
            if first in names:
                self.senses.heard[part] = source

    def _imu(self, imu: Imu, felt: list[float], source: tuple[str, ClockMap], now_ns: int, out: list[Stamped]) -> None:
        (t_ns,), quat = source[1].map(imu.t_ns.tolist(), now_ns), self._calibration.imu(imu).quat_xyzw[0].tolist()
        paths = ("orientation", "angular_velocity", "linear_acceleration")
        pack = self._packers.get("imu") or self._packer("imu", "imu", {"header": header(0, BASE_LINK)}, paths)
        if t_ns:
            turned = [self._calibration.imu_vector(vector) for vector in (felt[:3], felt[3:])]
            self.senses.imu = [*quat, *turned[0], *turned[1]]
            out.append(("imu", t_ns, pack(stamp_bytes(t_ns), quat, *turned)))
            self.senses.imu_tilt_deg, self.senses.heard["imu"] = tilt_deg(quat) if any(quat) else math.nan, source

    def _contacts(self, feet: Any, clock: ClockMap, now_ns: int, out: list[Stamped]) -> None:
        pack = self._packers.get("contacts") or self._packer(
            "contacts", "contacts", {"header": header(0, BASE_LINK)}, CONTACT_FIELDS
        )
        for row, t_ns in enumerate(clock.map(feet.t_ns.tolist(), now_ns)):
            if not t_ns:
                continue
            step_s, self._felt_ns = min((t_ns - self._felt_ns) / 1e9, 0.1), t_ns
            if isinstance(feet, Contacts):
                values = [np.atleast_1d(column[row]).tolist() for column in list(feet.columns().values())[1:]]
                self.senses.grip_forces_n = [impulse / step_s for impulse in values[1]]
            else:
                impulses = self._calibration.foot_forces_n(feet.touching)[row] * step_s
                values = [impulses.tolist(), [math.nan] * 8, *[[math.nan]] * 4]
            self.senses.foot_forces_n = [impulse / step_s for impulse in values[0]]
            out.append(("contacts", t_ns, pack(stamp_bytes(t_ns), *values)))
