"""The PyBullet back end."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pybullet as pb

from dogbench.errors import HarnessError, InputError
from dogbench.sim.backend import STEP_S, Motors, State, Touches
from dogbench.sim.model import COLOURS, urdf
from dogbench.sim.world import World, colour_of
from dogbench.task.frames import GRAVITY_M_S2, into_frame, quat_of_yaw
from dogbench.task.objects import SceneObject
from dogbench.task.robot import FINGERS, JOINTS
from dogbench.task.scene import Scene
from dogbench.task.task import Task
from dogbench.task.terrain import Block

_ALL = tuple(range(len(JOINTS)))
_FEET = {2: 0, 5: 1, 8: 2, 11: 3}
_FINGERS = _ALL[FINGERS]
_GRIPPER = {FINGERS.start - 1, *_FINGERS}
_TRUNK = -1
_GAINS = (0.3,) * len(JOINTS)
_SOLVER_ITERATIONS = 20
# Soft contacts with a friction anchor: on rigid feet a standing dog skates about a centimetre a second.
_RUBBER = {"lateralFriction": 1.0, "contactStiffness": 30000, "contactDamping": 1000, "frictionAnchor": 1}
# The same on the fingers, where otherwise the bottle slowly turns in the grip.
_PADS = _RUBBER | {"contactDamping": 300}


class Bullet:
    # Forces summed over the steps since the last reading, and the largest of them.
    _collision_n: float
    _trunk_n: float
    _person_n: float
    _peak_n: float
    _motors: Motors | None = None

    def __init__(self, gui: bool = False, camera: bool = False) -> None:
        """The robot's looks take longer to load than the rest of the world, so only a window or a camera gets them."""
        self._gui, self._visible = gui, gui or camera
        self.client = pb.connect(pb.GUI if gui else pb.DIRECT)
        if self.client < 0:
            raise InputError("--gui: PyBullet could not open a window")

    def build(self, task: Task, joint_positions: Sequence[float]) -> None:
        client, scene, world = self.client, task.scene, World.of(task)
        pb.resetSimulation(physicsClientId=client)
        pb.setGravity(0, 0, -GRAVITY_M_S2, client)
        pb.setPhysicsEngineParameter(
            fixedTimeStep=STEP_S,
            numSolverIterations=_SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            physicsClientId=client,
        )
        self._robot = self._add_robot(task, world, joint_positions)
        self._ground = {self._add_floor(scene)}
        fixed = {self._add_object(solid): solid for solid in scene.obstacles.values()}
        self._people = {body for body, solid in fixed.items() if solid.type == "person"}
        self._bottles = {self._add_object(bottle): index for index, bottle in enumerate(world.bottles)}
        self._walkers = {self._add_object(person): person.size_m[2] / 2 for person in scene.walkers}
        self._people.update(self._walkers)
        self._ground.update(self._add_block(*block) for block in world.ground)
        for body in self._ground:
            pb.changeDynamics(body, -1, lateralFriction=world.friction, physicsClientId=client)
        self._strength, self._push_n = world.motor_strength, 0j
        self._efforts = [limits.effort * self._strength for limits in task.robot.joint_limits]
        self._speeds = [limits.speed for limits in task.robot.joint_limits]
        self._forget_touches()
        if self._gui:
            for feature in (pb.COV_ENABLE_GUI, pb.COV_ENABLE_MOUSE_PICKING):  # a stray click must not drag the bottle
                pb.configureDebugVisualizer(feature, 0, physicsClientId=client)
            x, y = (sum(solid.position[axis] for solid in fixed.values()) / len(fixed) for axis in (0, 1))
            pb.resetDebugVisualizerCamera(3.8, 10, -30, (x, y - 0.5, 0.4), client)

    def _add_robot(self, task: Task, world: World, joint_positions: Sequence[float]) -> int:
        client, pose = self.client, world.start_pose
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "robot.urdf"
            path.write_text(urdf(task.robot, world.robot_mass), encoding="utf-8")
            flags = pb.URDF_USE_INERTIA_FROM_FILE | pb.URDF_MAINTAIN_LINK_ORDER
            flags |= 0 if self._visible else pb.URDF_IGNORE_VISUAL_SHAPES
            robot: int = pb.loadURDF(str(path), pose[:3], pose[3:], flags=flags, physicsClientId=client)
        for joint, angle in enumerate(joint_positions):
            pb.resetJointState(robot, joint, angle, physicsClientId=client)
        pb.changeDynamics(robot, _TRUNK, linearDamping=0, angularDamping=0, physicsClientId=client)
        for link in _FEET:
            pb.changeDynamics(robot, link, **_RUBBER, physicsClientId=client)
        for link in _FINGERS:
            pb.changeDynamics(robot, link, **_PADS, physicsClientId=client)
        # The fingers are geared to each other, as in a real parallel gripper; free ones let the bottle wander.
        left, right = _FINGERS
        zero = (0, 0, 0)
        gear = pb.createConstraint(
            robot, left, robot, right, pb.JOINT_GEAR, (1, 0, 0), zero, zero, physicsClientId=client
        )
        pb.changeConstraint(
            gear, gearRatio=-1, erp=0.2, maxForce=5 * task.robot.gripper.force_n, physicsClientId=client
        )
        return robot

    def _add_floor(self, scene: Scene) -> int:
        client = self.client
        plane = pb.createCollisionShape(pb.GEOM_PLANE, physicsClientId=client)
        x, y, _ = scene.robot_start_pose.position
        look = pb.createVisualShape(
            pb.GEOM_BOX,
            halfExtents=(20, 20, 0.01),
            visualFramePosition=(x, y, -0.01),
            rgbaColor=COLOURS["floor"],
            specularColor=(0, 0, 0),
            physicsClientId=client,
        )
        floor: int = pb.createMultiBody(0, plane, look, useMaximalCoordinates=True, physicsClientId=client)
        return floor

    def _add_block(self, ground: SceneObject, block: Block) -> int:
        client, half = self.client, [side / 2 for side in block.size_m]
        solid, look = pb.createCollisionShape(pb.GEOM_BOX, halfExtents=half, physicsClientId=client), -1
        if self._visible:
            look = pb.createVisualShape(
                pb.GEOM_BOX, halfExtents=half, rgbaColor=colour_of(ground), physicsClientId=client
            )
        body: int = pb.createMultiBody(
            0, solid, look, block.centre_m, block.quat_xyzw, useMaximalCoordinates=True, physicsClientId=client
        )
        return body

    def _add_object(self, thing: SceneObject) -> int:
        client, height = self.client, thing.size_m[2]
        if thing.radius:
            kind, solid_size = pb.GEOM_CYLINDER, {"radius": thing.radius, "height": height}
            look_size: dict[str, object] = {"radius": thing.radius, "length": height}
        else:
            look_size = {"halfExtents": [side / 2 for side in thing.size_m]}
            kind, solid_size = pb.GEOM_BOX, look_size  # type: ignore[assignment]
        body: int = pb.createMultiBody(
            thing.mass or 0,
            pb.createCollisionShape(kind, **solid_size, physicsClientId=client),
            pb.createVisualShape(kind, **look_size, rgbaColor=colour_of(thing), physicsClientId=client),
            (*thing.position[:2], thing.bottom_m + height / 2),
            quat_of_yaw(thing.yaw),
            useMaximalCoordinates=True,
            physicsClientId=client,
        )
        pb.changeDynamics(body, -1, lateralFriction=0.8, linearDamping=0, physicsClientId=client)
        return body

    def push(self, force_n: complex) -> None:
        self._push_n = force_n

    def place_walkers(self, feet_m: Sequence[Sequence[float]]) -> None:
        try:
            for (body, half_height_m), (x, y, z) in zip(self._walkers.items(), feet_m, strict=True):
                pb.resetBasePositionAndOrientation(body, (x, y, z + half_height_m), (0, 0, 0, 1), self.client)
        except pb.error as error:
            raise self._explained(error) from None

    def step(self, motors: Motors) -> None:
        try:
            self._step(motors)
        except pb.error as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> Exception:
        return error if pb.isConnected(self.client) else HarnessError("the simulator's window was closed")

    def _step(self, motors: Motors) -> None:
        client, robot = self.client, self._robot
        positions, velocities, torques = motors
        changed, self._motors = motors is not self._motors, motors
        if changed:
            pb.setJointMotorControlArray(
                robot, _ALL, pb.POSITION_CONTROL, positions, velocities, self._efforts, _GAINS, physicsClientId=client
            )
        if changed and torques:
            # A motor that strives for top speed with just this torque; TORQUE_CONTROL knows no speed limit.
            pb.setJointMotorControlArray(
                robot,
                list(torques),
                pb.VELOCITY_CONTROL,
                targetVelocities=[math.copysign(self._speeds[joint], torque) for joint, torque in torques.items()],
                forces=[abs(torque) * self._strength for torque in torques.values()],
                physicsClientId=client,
            )
        if push := self._push_n:
            centre = pb.getBasePositionAndOrientation(robot, client)[0]
            pb.applyExternalForce(robot, _TRUNK, (push.real, push.imag, 0), centre, pb.WORLD_FRAME, client)
        pb.stepSimulation(client)
        collision_n = 0.0
        for contact in pb.getContactPoints(robot, -1, -2, -2, client):
            force, other, link = contact[9], contact[2], contact[3]
            if force <= 0:
                continue
            if link in _FEET and other in self._ground:
                self._feet_n[_FEET[link]] += force
            elif other in self._bottles and link in _GRIPPER:
                self._grips_n[self._bottles[other]] += force
            else:
                collision_n += force
                self._trunk_n += force * (other in self._ground and link == _TRUNK)
                self._person_n += force * (other in self._people)
        if collision_n:
            self._collision_n += collision_n
            self._peak_n = max(self._peak_n, collision_n)

    def _forget_touches(self) -> None:
        self._feet_n, self._grips_n = [0.0] * 4, [0.0] * len(self._bottles)
        self._collision_n = self._trunk_n = self._person_n = self._peak_n = 0.0

    def read_joints(self) -> Sequence[Sequence[float]]:
        positions, velocities, _, efforts = zip(*pb.getJointStates(self._robot, _ALL, self.client), strict=True)
        return positions, velocities, efforts

    def read(self) -> State:
        client, robot = self.client, self._robot
        position, quat = pb.getBasePositionAndOrientation(robot, client)
        linear, angular = pb.getBaseVelocity(robot, client)
        touches = Touches(
            [force * STEP_S for force in self._feet_n],
            [force * STEP_S for force in self._grips_n],
            self._collision_n * STEP_S,
            self._trunk_n * STEP_S,
            self._person_n * STEP_S,
            self._peak_n,
        )
        self._forget_touches()
        bottles = [sum(pb.getBasePositionAndOrientation(body, client), ()) for body in self._bottles]
        twist = into_frame(quat, linear) + into_frame(quat, angular)
        return State(position + quat, twist, linear, self.read_joints(), bottles, touches)

    def close(self) -> None:
        if pb.isConnected(self.client):
            pb.disconnect(self.client)
