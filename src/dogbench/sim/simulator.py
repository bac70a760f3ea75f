"""A back end, the robot's controller and all that disturbs it, stepped one control period at a time."""

from collections import deque

from dogbench.episode.action import Action
from dogbench.sim.backend import Backend, State
from dogbench.sim.climb import Climb
from dogbench.sim.controller import Controller
from dogbench.sim.crowd import Crowd
from dogbench.sim.meter import over_period
from dogbench.sim.pushes import pushes
from dogbench.sim.world import start_pose
from dogbench.task.conditions import conditions_of
from dogbench.task.task import CONTROL_PERIOD_S, Task
from dogbench.task.terrain import Terrain


class Simulator:
    def __init__(self, backend: Backend, task: Task, seed: int = 0) -> None:
        scene, robot, conditions = task.scene, task.robot, conditions_of(task.scene.conditions)
        self._backend, self._terrain = backend, Terrain(scene)
        gait = None if self._terrain.is_flat else Climb(robot, self._terrain, start_pose(task, self._terrain))
        self.controller = Controller(robot, gait)
        self._pushes = pushes(conditions, seed)
        self._on_the_way = deque([Action()] * round(conditions.latency_s / CONTROL_PERIOD_S))
        self._crowd = Crowd(scene.walkers, robot) if scene.walkers else None
        backend.build(task, self.controller.setpoints)
        self.state = backend.read()
        if self._crowd:
            self.state = self.state._replace(people=self._crowd.people)

    def step(self, action: Action) -> State:
        """``action`` must have passed ``checked``."""
        backend, steps = self._backend, []
        if self._on_the_way:
            self._on_the_way.append(action)
            action = self._on_the_way.popleft()
        if self._pushes:
            backend.push(next(self._pushes))
        if self._crowd:
            self._crowd.advance(self.state)
            people = self._crowd.people
            backend.place_walkers([(x, y, self._terrain.height_m(complex(x, y))) for x, y, _, _ in people])
        metered = action.is_joint_level or bool(self.controller.torques)
        for motors in self.controller.motors(action, self.state):
            backend.step(motors)
            if metered:
                steps.append(backend.read_joints())
        self.state = backend.read()._replace(joints=over_period(steps)) if metered else backend.read()
        if self._crowd:
            self.state = self.state._replace(people=people)
        return self.state
