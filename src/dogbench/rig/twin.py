"""The simulated twin of a Go2 with a Piper: commands in and messages out as the vendors' are."""

from dataclasses import replace

from dogbench.episode.observation import Observation
from dogbench.episode.ruling import Ruling
from dogbench.errors import InputError
from dogbench.rig.firmware import STANCES, Go2, Piper, action_of
from dogbench.rig.senses import tilt_deg
from dogbench.rig.telemetry import Sent, Telemetry
from dogbench.runner.session import TICK_NS
from dogbench.sim.backend import Backend
from dogbench.sim.onboard.instruments import Instruments
from dogbench.sim.simulator import Simulator
from dogbench.task.files import choices
from dogbench.task.profile import Profile, bottle_roles
from dogbench.task.robot import ARM
from dogbench.task.task import Task

FAULTS = ("none", "battery", "heat", "remote", "stumble", "silence", "occlusion")
_BUCKLED = {"FL_calf_joint": -2.7, "RL_calf_joint": -2.7, "FR_hip_joint": 0.6, "RR_hip_joint": 0.6}
_LIFTED_M = 0.02


def check_emulable(profile: Profile) -> None:
    legs, arm = profile.legs, profile.arm
    has_topics = {"battery", "odometry"} <= profile.sensors.keys() and (not arm or "+" in profile.topics["joints"])
    if not (legs and legs.kind == "unitree" and (not arm or arm.kind == "piper") and has_topics):
        raise InputError(f"profile {profile.name!r}: the emulator is a Go2 with a Piper; base the profile on go2_piper")


class Twin:
    def __init__(self, backend: Backend, profile: Profile, task: Task) -> None:
        self.dog, self.arm = Go2(), Piper(profile, task.robot)
        self.telemetry = Telemetry(profile, len(task.scene.bottles), self.arm.offsets_rad)
        self.now_ns, self.fault = 0, "none"
        self._backend, self._inputs = backend, frozenset[str]()
        self.place(task, 0)

    def place(self, task: Task, seed: int) -> None:
        """As an operator would: the dog and the bottles are carried to their places, and the arm is left as it is."""
        self._task, self._seed, self._placed_ns = task, seed, self.now_ns
        self._instruments: Instruments | None = None
        self._simulator = simulator = Simulator(self._backend, task, seed)
        simulator.controller.setpoints[ARM] = self.arm.arm_rad
        self._backend.build(task, simulator.controller.setpoints)
        simulator.state = self._backend.read()
        self._collision_n_s, self._lifted = 0.0, [False] * len(task.scene.bottles)

    def inject(self, fault: str) -> None:
        if fault not in FAULTS:
            raise InputError(f"unknown fault {fault!r}; {choices(fault, list(FAULTS))}")
        if self.fault == "stumble":
            self.place(self._task, self._seed)
        self.fault, telemetry = fault, self.telemetry
        telemetry.battery_percent, telemetry.motors_c = 9 if fault == "battery" else 87, 91 if fault == "heat" else 38
        telemetry.hidden = set(bottle_roles(len(self._lifted))) if fault == "occlusion" else set()

    def step(self) -> list[Sent]:
        """One control period."""
        self.arm.advance()
        action, before = action_of(self.dog, self.arm), self._simulator.state
        if self.fault == "stumble":
            action = replace(action, joint_positions=_BUCKLED)
        after = self._simulator.step(action)
        self.now_ns += TICK_NS
        self._collision_n_s += after.touches.collision
        for index, (bottle, pose) in enumerate(zip(self._task.scene.bottles, after.bottles, strict=True)):
            self._lifted[index] |= pose[2] > bottle.position[2] + _LIFTED_M
        mode, code = STANCES[self.dog.stance]
        self.telemetry.mode, self.telemetry.error_code = (mode, 0) if self._seed % 2 else (0, code)
        return self.telemetry.between(before, after, self.now_ns)

    def look(self, inputs: frozenset[str]) -> Observation:
        """Once after each step, for its scan and its frame."""
        if not self._instruments or inputs != self._inputs:
            self._instruments, self._placed_ns = Instruments(self._task, self._seed, inputs), self.now_ns
            self._inputs = inputs
        return self._instruments.observe((self.now_ns - self._placed_ns) / 1e9, self._simulator.state)

    def ruling(self) -> Ruling:
        """What a referee would have seen. The collisions' impulse is exact, as a real one's never is."""
        state, scene, outcomes = self._simulator.state, self._task.scene, []
        for pose, bottle, table, lifted in zip(
            state.bottles, scene.bottles, scene.destinations, self._lifted, strict=True
        ):
            stands = tilt_deg(pose[3:]) < 15 and abs(pose[2] - bottle.size_m[2] / 2 - table.top_m) < _LIFTED_M
            if lifted and stands and table.covers(*pose[:2]):
                outcomes.append("delivered")
            elif tilt_deg(pose[3:]) > 45 or pose[2] < bottle.size_m[2]:
                outcomes.append("dropped")
            else:
                outcomes.append("grasped" if lifted else "never_grasped")
        return Ruling(tuple(outcomes), (self._collision_n_s,) * bool(self._collision_n_s))
