import math

import numpy as np
import pybullet as pb
import pytest

from dogbench.episode.action import Action
from dogbench.errors import InputError
from dogbench.sim.optics.bodies import SPHERE, UPRIGHT, Bodies, Body, Role, every_entry
from dogbench.sim.optics.lens import Lens
from dogbench.sim.optics.picture import VIEWS, picture
from dogbench.sim.optics.world import World
from dogbench.sim.simulator import Simulator
from dogbench.task.robot import ARM
from dogbench.task.sensor_poses import axes_of, camera_pose
from sim.rig import drive
from sim.sensing import first, observed, standing, task
from task.layouts import GO2_PIPER, ROBOT, bottle, box, person, start

ROOM = {"crate": box(-1.5, 3, 0.7, 0.5, 1.3, 0.5), "wall": box(0, 4, 12, 0.1, 2, 0.1), "visitor": person(1.2, 2.6)}
LEVEL_CAMERA = ROBOT.camera.model_copy(update={"link": "base", "position_m": (0.6, 0, 0.35), "pitch_rad": 0.0})
LEVEL = ROBOT.model_copy(update={"camera": LEVEL_CAMERA})


def bullet_lengths(backend, origin, rays, start_at=0.0):
    ends = np.array(origin) + 20 * rays
    hits = pb.rayTestBatch((origin + start_at * rays).tolist(), ends.tolist(), physicsClientId=backend.client)
    return np.array([start_at + hit[2] * (20 - start_at) if hit[0] >= 0 else np.inf for hit in hits])


def frame(backend, objects=ROOM, seed=0, **conditions):
    return first(backend, task(objects, robot=LEVEL, **{"sensor_noise": 0} | conditions), seed).frame


@pytest.fixture
def on_bottle(backend):
    mask = abs(frame(backend).depth_m - 0.575) < 0.03
    assert mask.sum() > 100
    return mask


def test_ranges_to_a_table_and_a_person_follow_from_geometry(backend):
    scan = first(backend, task({"visitor": person(0, -2)}, sensor_noise=0)).scan
    assert scan.ranges_m[[0, 180, 200]] == pytest.approx([2.55, 0.7, 0.7 / math.cos(math.radians(20))], abs=1e-4)
    assert scan.ranges_m[270] == math.inf


def test_depths_of_bottle_table_and_floor_follow_from_geometry(backend):
    seen = frame(backend, {})
    focal, _, _, cy = seen.intrinsics
    assert np.nanmin(seen.depth_m[36]) == pytest.approx(0.55, abs=1e-3)
    assert seen.depth_m[60, 48] == pytest.approx(0.1 * focal / (60 - cy), abs=1e-4)
    assert np.isnan(seen.depth_m[0]).all()
    open_floor = first(backend, task(robot=LEVEL, at=start(0, -9), sensor_noise=0)).frame
    assert open_floor.depth_m[60] == pytest.approx(0.9 * focal / (60 - cy), abs=1e-3)


def test_ranges_and_depths_of_a_walking_robot_agree_with_pybullet(backend):
    slope = {"slope": box(-3, 1, 2, 1.5, 0.7, 2.0) | {"type": "ramp"}}
    given = task(ROOM | slope, track="state", robot=LEVEL, at=start(0.7, -0.3, 1.7), sensor_noise=0)
    seen = observed(given, drive(Simulator(backend, given), Action((0.3, 0.1, 0.4)), 0.5)[-1:])[0]
    scan, image = seen.scan, seen.frame
    beams = np.array([np.cos(scan.angles_rad), np.sin(scan.angles_rad), 0 * scan.angles_rad])
    pixels = Lens(96, 72, image.intrinsics).rays.reshape(3, -1)
    for ours, pose, rays, past_itself in (
        (scan.ranges_m, scan.pose, beams, 0.6),
        (image.depth_m.ravel(), image.pose, pixels, 0.0),
    ):
        theirs = bullet_lengths(backend, pose[:3], (axes_of(pose[3:]) @ rays).T, past_itself)
        near = theirs < 5.9
        assert near.sum() > 100
        assert np.mean(abs(ours[near] - theirs[near]) < 0.01) > 0.98  # PyBullet rounds its edges


def test_sphere_is_entered_at_its_surface_and_not_from_inside():
    ball = Bodies.of([Body(SPHERE, (5, 0.6, 0), UPRIGHT, (2, 2, 2), (1, 1, 1), Role.ROBOT)])
    origins, rays = np.array([[0, 0, 0], [0, 2, 0], [5, 0.6, 0]]).T, np.array([[1, 0, 0]] * 3, np.float32).T
    assert every_entry(ball, np.array([0]), origins, rays)[0] == pytest.approx([4.2, math.inf, math.inf])


def test_culling_hides_nothing(backend):
    given, lens, rng = task(ROOM), Lens(40, 30, (18, 18, 19.5, 14.5)), np.random.default_rng(0)
    bodies = World(given).at(standing(backend, given))
    for quat in rng.normal(size=(30, 4)):
        eye, axes = rng.uniform((-1, 0, 0.1), (1, 4, 1.2)), np.array(axes_of(quat / np.linalg.norm(quat)))
        rays = (axes @ lens.rays.reshape(3, -1)).astype(np.float32)
        unculled = every_entry(bodies, np.arange(len(bodies.kinds)), eye[:, None], rays).min(0)
        assert lens.look(bodies, eye, axes).depth_m.ravel() == pytest.approx(unculled, rel=1e-3)


@pytest.mark.parametrize("robot", [ROBOT, GO2_PIPER], ids=lambda robot: robot.name)
def test_hand_camera_and_drawn_hand_are_where_pybullet_has_the_hand(backend, robot):
    given = task(robot=robot, at=start(0, -5, 0.7))
    state = drive(Simulator(backend, given), Action(arm_rad=(0.5, -1.5, 1.0, 0.6, -0.4, 0.9)), 1.0)[-1]
    link = pb.getLinkState(0, ARM.stop - 1, computeForwardKinematics=True, physicsClientId=backend.client)
    position, quat = pb.multiplyTransforms(
        *link[4:6], robot.camera.position_m, pb.getQuaternionFromEuler((0, robot.camera.pitch_rad, 0))
    )
    pose, (ahead, left, up) = camera_pose(robot, state.base_pose, state.joints[0][ARM]), np.array(axes_of(quat)).T
    assert pose[:3] == pytest.approx(position, abs=1e-5)
    assert np.array(axes_of(pose[3:])) == pytest.approx(np.column_stack([-left, -up, ahead]), abs=1e-5)
    assert np.linalg.norm(World(given).at(state).centres_m - link[0], axis=1).min() < 1e-5


def test_walkers_are_seen_where_the_state_has_them(backend):
    given = task({"walker": person(5, -5) | {"path": [[6, -5]], "speed_m_s": 1}}, sensor_noise=0)
    state = standing(backend, given)._replace(people=[(0, -1.2, 0, 0)])
    assert observed(given, [state])[0].scan.ranges_m[0] == pytest.approx(1.75, abs=1e-4)


def test_light_scales_the_image(backend):
    assert frame(backend, light=0.5).color == pytest.approx(frame(backend).color / 2, abs=1)


@pytest.mark.parametrize(
    "condition", [{"shadows": True}, {"textures": True}, {"light_direction_rad": -2}, {"background": "plain"}], ids=str
)
def test_looks_change_colour_and_not_depth(backend, condition):
    usual, changed = frame(backend), frame(backend, **condition)
    assert (usual.color != changed.color).any(axis=2).sum() > 20
    np.testing.assert_array_equal(usual.depth_m, changed.depth_m)


@pytest.mark.parametrize(("light_rad", "side"), [(0.0, -1), (math.pi, 1)])
def test_shadow_falls_away_from_the_light(backend, light_rad, side):
    lit, shaded = (frame(backend, {}, light_direction_rad=light_rad, shadows=on).color for on in (False, True))
    assert (shaded <= lit).all()
    assert np.sign(np.nonzero(shaded[43:48] < lit[43:48])[1].mean() - 47.5) == side


def test_textures_follow_the_seed(backend):
    one, again, other = (frame(backend, seed=seed, textures=True).color for seed in (1, 1, 2))
    assert (one == again).all()
    assert (one != other).any()


def test_plain_background_keeps_only_tables_and_bottles(backend, on_bottle):
    plain, usual = frame(backend, background="plain").color, frame(backend).color
    assert len(np.unique(plain[:25].reshape(-1, 3), axis=0)) == 1
    assert (plain[on_bottle] == usual[on_bottle]).all()
    assert (plain[60] == usual[60]).all()


def test_bottle_has_its_own_colour(backend, on_bottle):
    red = frame(backend, ROOM | {"water_bottle": bottle(0, 2) | {"colour": [1, 0, 0]}}).color[on_bottle]
    assert red[:, 0].min() > 100
    assert red[:, 1:].max() == 0


def test_mirror_shows_its_surroundings_and_spoils_depth(backend, on_bottle):
    behind = {"screen": box(0, -1, 9, 0.1, 3) | {"colour": [0, 1, 0]}}
    mirror, matte = frame(backend, ROOM | behind, bottle_material="mirror"), frame(backend, ROOM | behind)
    assert (mirror.color[on_bottle][:, [0, 2]].max(axis=1) == 0).mean() > 0.15
    error = (mirror.depth_m - matte.depth_m)[on_bottle]
    assert np.isnan(error).mean() > 0.6
    assert np.nanmin(error) >= 0
    assert (error < 0.01).mean() < 0.15


def test_transparent_bottle_tints_what_is_behind_and_takes_its_depth(backend, on_bottle):
    clear, without = (
        frame(backend, bottle_material="transparent"),
        frame(backend, ROOM | {"water_bottle": bottle(0.45, 1.55)}),
    )
    depth, behind = clear.depth_m[on_bottle], without.depth_m[on_bottle]
    assert 0.2 < np.isnan(depth).mean() < 0.5
    assert (np.isnan(depth) | (depth == behind)).all()
    assert 0 < abs(clear.color[on_bottle].astype(int) - without.color[on_bottle]).max() < 35


@pytest.mark.parametrize("view", VIEWS)
def test_picture_shows_robot_and_bottle_despite_walls(backend, view):
    given = task({"front": box(0, -0.2, 6, 0.1, 3), "side": box(1.2, 0, 0.1, 3, 3), "visitor": person(-2, 2)})
    image = picture(given, standing(backend, given), 200, 150, view)
    assert (image.shape, image.dtype) == ((150, 200, 3), np.uint8)
    red, green, blue = image.astype(int).transpose(2, 0, 1)
    assert ((green > blue + 80) & (red > green)).sum() > 30
    assert (blue > red + 90).sum() > 2


def test_unknown_view_is_refused(backend):
    with pytest.raises(InputError, match="follow"):
        picture(task(), standing(backend, task()), 8, 8, "top")
