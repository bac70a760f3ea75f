"""A room whose truth is known, and what a tracker would see at each step of its survey. It uses 4 x 4 matrices."""

import math

import numpy as np

from dogbench.bags.calibration import Calibration
from dogbench.episode.episode import Poses
from dogbench.rig.survey import steps
from dogbench.rig.survey.points import Reading

RADIUS_M, HEIGHT_M, TRUNK_M = 0.0325, 0.2, 0.31
SOURCE, DESTINATION = "water_source", "delivery_destination"


def pose(position=(0, 0, 0), turn=(0, 0, 0)):
    """``turn`` is a rotation vector."""
    matrix, angle = np.eye(4), np.linalg.norm(turn)
    cross = np.cross(np.eye(3), np.divide(turn, angle or 1))
    matrix[:3, :3] += math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    matrix[:3, 3] = position
    return matrix


def flat(x, y, z=0.0, yaw=0.0):
    return pose((x, y, z), (0, 0, yaw))


def quat_of(matrix):
    r = matrix[:3, :3]
    spin = np.array([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])
    form = np.block([[r + r.T - np.trace(r) * np.eye(3), spin[:, None]], [spin, np.trace(r)]])
    return tuple(np.linalg.eigh(form)[1][:, -1].tolist())


class Lab:
    """Like the scene ``lab``, whose source table fixes the frame. ``truth`` has each step's body in the scene."""

    def __init__(self, seed=0, noise_m=0.0, tracker=None):
        self.random = random = np.random.default_rng(seed)
        self.noise_m, between = noise_m, random.uniform
        self.tracker = pose(between(-5, 5, 3), between(-3, 3, 3)) if tracker is None else tracker
        self.markers = {
            "bottle": pose((*between(-0.03, 0.03, 2), between(-0.05, 0.14)), between(-3, 3, 3)),
            "base": pose(between(-0.2, 0.2, 3), between(-3, 3, 3)),
        }
        self.odometry = flat(*between(-9, 9, 2), yaw=between(-3, 3))
        places = {SOURCE: (0.8, 2.7, 0.0), DESTINATION: (between(3, 3.6), between(2.6, 3), between(-0.4, 0.1))}
        self.tables = {name: (*place, *between((1, 0.5, 0.6), (1.5, 0.8, 0.75))) for name, place in places.items()}
        self.start = (between(1.7, 2.3), between(0.5, 1), between(1.2, 1.9))
        self.bounds = ([between(-0.5, 0), between(4, 4.5)], [between(-0.5, 0), between(2.6, 3.5)])
        self.truth = self._on_tables() | self._on_floor()

    def upright(self, foot):
        return foot @ flat(0, 0, HEIGHT_M / 2, self.random.uniform(-3, 3))

    def _on_tables(self):
        truth = {}
        for name, (x, y, yaw, length, depth, height) in self.tables.items():
            for which, (right, back) in zip(steps.CORNERS, ((-1, -1), (1, -1), (1, 1), (-1, 1)), strict=True):
                inset = flat(right * (length / 2 - RADIUS_M), back * (depth / 2 - RADIUS_M))
                truth[steps.corner(name, which)] = self.upright(flat(x, y, height, yaw) @ inset)
        last = truth[steps.corner(SOURCE, "back left")]
        truth["bottle turned"] = last @ flat(0, 0, 0, self.random.uniform(1.5, 3.1))
        truth["bottle lying"] = flat(0.1, -0.1, RADIUS_M - HEIGHT_M / 2) @ last @ pose(turn=(math.pi / 2, 0, 0))
        return truth

    def _on_floor(self):
        start, (xs, ys) = flat(*self.start[:2], yaw=self.start[2]), self.bounds
        marks = (start, start @ flat(1, 0), flat(xs[1], ys[0]), flat(xs[0], ys[1]))
        truth = {key: self.upright(mark) for key, mark in zip(steps.FLOOR, marks, strict=True)}
        stances = {steps.FACING: (0, 0, TRUNK_M), steps.WALKED: (1.1, 0.1, TRUNK_M, 0.1)}
        for key, stance in (stances | {steps.REVERSED: (0, 0, TRUNK_M, math.pi)}).items():
            truth[key] = start @ flat(*stance) @ pose(turn=(*self.random.uniform(-0.04, 0.04, 2), 0))
        return truth

    def seen(self, role, body):
        """Position and quaternion, as the tracker gives them."""
        markers = self.tracker @ body @ self.markers[role]
        return tuple(markers[:3, 3].tolist()), quat_of(markers)

    def felt(self, trunk):
        """By the dog's odometry."""
        own = self.odometry @ trunk
        return (*own[:3, 3].tolist(), *quat_of(own))

    def reading(self, step):
        body, error = self.truth[step.key], self.random.normal(0, self.noise_m, (2, 3))
        position, quat = self.seen(step.body, body @ pose(error[0], 5 * error[1]))
        own = {"imu_xyzw": self.felt(body)[3:], "odometry": self.felt(body)} if step.body == "base" else {}
        return Reading(position_m=position, quat_xyzw=quat, frame="tracker", **own)

    def errors(self, profile):
        """In metres and degrees, the worst with which that profile puts bodies back, anywhere and turned any way."""
        worst_m = worst_deg = 0.0
        for role in ("base", "bottle") * 5:
            body = pose(self.random.uniform((0, 0, 0), (4, 3, 1.2)), self.random.uniform(-3, 3, 3))
            position, quat = self.seen(role, body)
            found = Calibration(profile).poses(
                role, Poses(np.zeros(1), np.array([position]), np.array([quat]), "tracker")
            )
            assert found.frame == "map"
            x, y, z, w = found.quat_xyzw[0]
            size = math.hypot(x, y, z)
            turn = pose(turn=np.array([x, y, z]) / size * 2 * math.atan2(size, w))
            # A bottle is round, so only its axis counts.
            cosine = min(turn[:3, axis] @ body[:3, axis] for axis in ((2,) if role == "bottle" else (0, 1, 2)))
            worst_m = max(worst_m, np.linalg.norm(found.position_m[0] - body[:3, 3]))
            worst_deg = max(worst_deg, math.degrees(math.acos(min(1, cosine))))
        return worst_m, worst_deg

    def assert_is(self, scene, within_m):
        for name, (x, y, yaw, *size) in self.tables.items():
            table = scene.objects[name]
            assert np.allclose([*table.position, *table.dimensions], [x, y, 0, *size], rtol=0, atol=within_m)
            assert abs(table.yaw - yaw) < 2 * within_m
        start = scene.robot_start_pose
        assert np.allclose([*start.position[:2], start.yaw_rad], self.start, rtol=0, atol=within_m)
        assert np.allclose([scene.bounds.x, scene.bounds.y], self.bounds, rtol=0, atol=within_m)
        *_, depth, height = self.tables[SOURCE]
        seat = (0.8, 2.7 - depth / 2 + 0.08, height + HEIGHT_M / 2)
        assert np.allclose(scene.bottles[0].position, seat, rtol=0, atol=within_m)
