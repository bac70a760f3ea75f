"""A back end and the robot's controller, stepped one control period at a time."""

from dogbench.episode.action import Action
from dogbench.sim.backend import Backend, State
from dogbench.sim.controller import Controller
from dogbench.sim.meter import over_period
from dogbench.task.task import Task


class Simulator:
    def __init__(self, backend: Backend, task: Task, seed: int = 0) -> None:
        self._backend = backend
        self.controller = Controller(task.robot)
        backend.build(task, self.controller.setpoints)
        self.state = backend.read()

    def step(self, action: Action) -> State:
        """``action`` must have passed ``checked``."""
        backend, steps = self._backend, []
        metered = action.is_joint_level or bool(self.controller.torques)
        for motors in self.controller.motors(action, self.state):
            backend.step(motors)
            if metered:
                steps.append(backend.read_joints())
        self.state = backend.read()._replace(joints=over_period(steps)) if metered else backend.read()
        return self.state
