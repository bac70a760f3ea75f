"""Whether the robot, the bottles, the agents and the disk are fit for a trial."""

import math
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from dogbench.episode.episode import Episode, Poses
from dogbench.rig.checkup.check import Check, graded
from dogbench.rig.gate import WARNING_MARGIN, Hazards
from dogbench.rig.placing import bottle_fault
from dogbench.rig.sampler import Sampler
from dogbench.rig.senses import Anchor, Pose, tilt_deg
from dogbench.task.frames import SCENE_FRAME
from dogbench.task.profile import NONE, bottle_roles
from dogbench.task.scene import Scene, SuccessConditions

_LEAST_TRIAL_BYTES, _TRIALS_A_DAY = 50e6, 20
_SURVEY = "`dogbench survey`"


def vitals(sample: Sampler) -> Iterator[Check]:
    senses, limits = sample.senses, sample.profile.safety
    if math.isnan(percent := senses.battery_percent):
        is_bound = sample.profile.sensors.get("battery", NONE) != NONE
        advice = "give sensors.battery a topic that reports the charge" + ", or watch it yourself" * (not is_bound)
        yield graded("battery", "its charge is not known", advice, fails=is_bound, warns=True)
    else:
        finding = f"{percent:.0f}%; the gate stops below {limits.min_battery_percent:g}%"
        spare = percent - limits.min_battery_percent
        yield graded("battery", finding, "charge it, or change it", fails=spare < 0, warns=spare < WARNING_MARGIN)
    if senses.motors_c:
        motor, spare = max(senses.motors_c, key=senses.motors_c.__getitem__), limits.max_motor_c - senses.hottest_c
        finding = f"the hottest, {motor}, is at {senses.hottest_c:.0f} °C; the gate stops above {limits.max_motor_c:g}"
        yield graded("motors", finding, "let the dog lie and cool", fails=spare < 0, warns=spare < WARNING_MARGIN)
    if senses.heard.keys() & {"base", "imu"}:
        tilt, most = senses.tilt_deg, limits.max_tilt_deg
        advice = f"set the dog level; if it is, run {_SURVEY} for a tracker, or give markers.imu for the IMU"
        yield graded(
            "tilt", f"{tilt:.0f}°; the gate stops above {most:g}°", advice, fails=tilt > most, warns=tilt > most / 3
        )
    if senses.remote_ns >= sample.began_ns:
        yield Check("remote", "failed", "a stick or a key is being touched", "let go of it: a touch stops a trial")


def _base(base: Pose, scene: Scene) -> Check:
    if base.frame != SCENE_FRAME:
        return Check("robot", "ok", f"in frame {base.frame!r}: each trial is taken to begin exactly at its start pose")
    (x, y), (x_min, y_min, x_max, y_max) = base.values[:2], scene.area
    is_out = not (x_min <= x <= x_max and y_min <= y <= y_max)
    finding = f"at ({x:.2f}, {y:.2f}), {'outside' if is_out else 'within'} the scene's bounds"
    return graded("robot", finding, f"walk it to its start; if it is there, run {_SURVEY}", fails=is_out)


def _resting(index: int, pose: Pose, sample: Sampler, scene: Scene) -> Check:
    name, bottle, rules = scene.deliveries[index].bottle, scene.bottles[index], sample.setup.rules.delivery
    source, label = str(scene.source_of(name)), f"place {bottle_roles(index + 1)[index]}"
    (x, y, z), tilt = pose.values[:3], tilt_deg(pose.values[3:])
    advice = f"stand it upright on {source}; if it does, run {_SURVEY}"
    if pose.frame != SCENE_FRAME:
        return Check(label, "failed", f"its frame {pose.frame!r} has no place in the scene", f"run {_SURVEY}")
    if not scene.objects[source].covers(x, y):
        return Check(label, "failed", f"at ({x:.2f}, {y:.2f}, {z:.2f}), which is not over {source}", advice)
    if tilt > rules.tilt_deg:
        return Check(label, "failed", f"tilted {tilt:.0f}°, and upright is within {rules.tilt_deg:g}°", advice)
    # Where on the table it belongs depends on the seed, and the driver sees to that.
    here = bottle.model_copy(update={"position": (x, y, bottle.position[2])})
    off_m = z - bottle.position[2]
    is_off = bool(bottle_fault(pose, here, sample.profile.tolerances.bottle_m)) or abs(off_m) > rules.height_m
    finding = f"on {source} at ({x:.2f}, {y:.2f}), {1000 * off_m:+.0f} mm from its height, tilted {tilt:.0f}°"
    return graded(
        label, finding, advice, fails=is_off, warns=abs(off_m) > rules.height_m / 2 or tilt > rules.tilt_deg / 2
    )


def _noise(role: str, poses: Poses, rest_m: float) -> Check:
    noise_m = math.sqrt(poses.position_m.var(axis=0).sum())
    finding = f"{1000 * noise_m:.1f} mm rms; a delivered bottle must be seen to stay within {1000 * rest_m:g} mm"
    advice = "leave it still; if it is, calibrate the tracker, bring a camera closer, or use a larger tag"
    return graded(f"noise {role}", finding, advice, fails=noise_m > rest_m / 2, warns=noise_m > rest_m / 4)


def placement(sample: Sampler, episode: Episode) -> Iterator[Check]:
    scene, base = sample.setup.scene, sample.senses.poses.get("base")
    if not scene:
        finding = "none was given, so the bottle's place, the agent and most metrics are not checked"
        yield Check("scene", "warning", finding, "give --scene: without one the driver cannot be armed")
        return
    if base:
        yield _base(base, scene)
    anchor = Anchor.of(base, scene.robot_start_pose) if base else Anchor()
    for index, poses in episode.bottles.items():
        middle = (*np.median(poses.position_m, axis=0).tolist(), *poses.quat_xyzw[-1].tolist())
        yield _resting(index, anchor(Pose(middle, poses.frame)), sample, scene)
        yield _noise(bottle_roles(index + 1)[index], poses, sample.setup.rules.delivery.rest_m)


def agents(sample: Sampler, inputs: Mapping[str, Collection[str]]) -> Iterator[Check]:
    hazards, bottles = Hazards(sample.profile, sample.senses), bottle_roles(sample.setup.bottles)
    for agent, needed in inputs.items():
        parts = [part for name in sorted(needed) for part in (bottles if name == "bottle" else [name])]
        # A camera or a lidar that the profile binds has a check of its own.
        heard = {*sample.senses.heard, *(name for name, topic in sample.profile.sensors.items() if topic != NONE)}
        unheard = hazards.missing([part for part in parts if part not in heard], sample.ended_ns)
        finding = "; ".join([f"it needs {', '.join(parts) or 'nothing'}", *unheard])
        advice = "bind that in the profile and start its publisher, or name fewer inputs in the agent's class"
        yield graded(f"agent {agent}", finding, advice, fails=bool(unheard))


def disk(sample: Sampler, out: Path) -> Check:
    """A trial is reckoned uncompressed and to its time limit."""
    out = out.absolute()
    folder = next(path for path in (out, *out.parents) if os.path.lexists(path))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        return Check("disk", "failed", f"{folder} is not a folder that you can write in", "choose another --out")
    limit_s = sample.setup.scene.time_limit_s if sample.setup.scene else SuccessConditions().max_time_seconds
    trial_bytes = max(_LEAST_TRIAL_BYTES, limit_s * sample.bytes / sample.duration_s)
    free = shutil.disk_usage(folder).free
    finding = f"{free / 1e9:.1f} GB free in {folder}; a trial takes up to {trial_bytes / 1e6:.0f} MB"
    advice = "free some space, or choose an --out on another disk"
    return graded("disk", finding, advice, fails=free < 2 * trial_bytes, warns=free < _TRIALS_A_DAY * trial_bytes)
