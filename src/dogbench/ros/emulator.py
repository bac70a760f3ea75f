"""The ``emulator`` node: the twin behind Unitree's and the Piper's own topics, for rehearsing a trial day."""

from time import monotonic, sleep
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from water_delivery.msg import DriverStatus

from dogbench.errors import HarnessError, InputError
from dogbench.rig import sport
from dogbench.rig.intake import absolute
from dogbench.rig.setups import rig_setups
from dogbench.rig.telemetry import Sent
from dogbench.rig.twin import Twin, check_emulable
from dogbench.ros import qos
from dogbench.ros.desk import Desk
from dogbench.ros.graph import SIM_DOMAINS
from dogbench.ros.middleware import accept_any_length
from dogbench.ros.node import BenchNode, class_of, run_node
from dogbench.ros.sight_outputs import OURS, SightOutputs
from dogbench.ros.tap import Tap
from dogbench.runner.session import TICK_NS
from dogbench.runner.worker import open_backend
from dogbench.task.conditions import drawn, parse_conditions
from dogbench.task.profile import NONE, load_profile
from dogbench.task.task import CONTROL_PERIOD_S, Task

_STALL_NS, _STALL_EVERY_NS = 100_000_000, 10**9
_MOST_BEHIND_NS = 10**9
_LINGER_S, _RETRY_S, _PATIENCE_S = 0.5, 0.2, 180.0


class Emulator(BenchNode):
    def __init__(self) -> None:
        super().__init__("emulator")
        if self.context.get_domain_id() not in SIM_DOMAINS:
            raise InputError("the emulator runs only in a simulation's ROS domain; start it with `make rehearse`")
        profile = load_profile(self.parameter("profile", "rehearsal", "The topics and frames to emulate."))
        check_emulable(profile)
        scene, robot = self.parameter("scene", "lab", "The scene."), self.parameter("robot", "", "The twin's file.")
        self._setups = rig_setups(profile, scene, robot, "emulated")
        self._conditions = parse_conditions(self.parameter("conditions", "", "Each as NAME=VALUE.").split())
        self._is_bursty = self.parameter("bursty", True, "Hold every message back for 100 ms once a second.")
        self._backend = open_backend(self.parameter("gui", False, "Show the twin in a window."))
        self._twin = Twin(self._backend, profile, self._task(0))
        self._held: list[Sent] = []
        self._placed, self._began_s = "", monotonic()

        assert profile.legs
        requests, self._response = absolute(profile.legs.command), class_of("unitree_api/msg/Response")
        self._outputs = {
            topic: self.create_publisher(class_of(kind), topic, qos.FROM_ROBOT)
            for topic, kind in self._twin.telemetry.types.items()
        }
        assert self._setups.unvaried.robot
        sights = {name: absolute(topic) for name, topic in profile.sensors.items() if name in OURS and topic != NONE}
        self._sights = SightOutputs(self, self._setups.unvaried.robot, sights, in_millimetres=True)  # type: ignore[arg-type]
        self._responses = self.create_publisher(self._response, sport.response_topic(requests), qos.STATUS)
        remote = profile.sensors.get("remote", NONE)
        self._remote = self.create_publisher(
            class_of("unitree_go/msg/WirelessController"), absolute(remote), qos.STATUS
        )
        takers = [
            (class_of("unitree_api/msg/Request"), requests, self._on_request),
            (String, "emulator/fault", self._on_fault),
            (DriverStatus, "driver/status", self._on_status),
        ]
        if profile.arm:
            arm = self._twin.arm
            takers += [
                (Bool, absolute(profile.arm.enable), lambda flag: arm.enable(flag.data)),
                (JointState, absolute(profile.arm.command), lambda m: arm.command(m.name, m.position, m.velocity)),
            ]
        self._taps = [(Tap(self, kind, topic, qos.COMMAND), take) for kind, topic, take in takers]
        self.every(CONTROL_PERIOD_S / 4, self._tick)
        if self.parameter("stand_in", True, "Play the operator and the referee too."):
            self._desk, self._acted_s, self._refusal = Desk(self, self._on_reply), 0.0, ""
            self._stuck: tuple[object, float] = (None, monotonic())
            self.every(0.05, self._operate)

    def _task(self, seed: int) -> Task:
        setup = self._setups.for_seed(seed)
        assert setup.scene and setup.robot
        conditions = drawn({**(setup.scene.conditions or {}), **self._conditions}, seed)
        return Task(setup.scene.model_copy(update={"conditions": conditions}), setup.robot)

    def _on_request(self, request: Any) -> None:
        if self._twin.fault == "silence":
            return
        response, header = self._response(), request.header
        response.header.identity = header.identity
        response.header.status.code = self._twin.dog.call(header.identity.api_id, request.parameter, monotonic())
        if not header.policy.noreply:
            self._responses.publish(response)

    def _on_fault(self, message: Any) -> None:
        try:
            self._twin.inject(message.data)
        except InputError as error:
            self.get_logger().error(str(error))

    def _on_status(self, status: Any) -> None:
        if status.phase == "offered" and status.label != self._placed:
            self._placed = status.label
            self._twin.place(self._task(status.seed), status.seed)

    def _tick(self) -> None:
        twin = self._twin
        due_ns = round((monotonic() - self._began_s) * 1e9)
        if due_ns - twin.now_ns > _MOST_BEHIND_NS:  # after a pause, as if the robot had been out of reach
            twin.now_ns = due_ns - TICK_NS
        while twin.now_ns + TICK_NS <= due_ns:
            for tap, take in self._taps:
                for message in tap.drain():
                    take(message)
            self._held += twin.step()
            if twin.fault != "silence" and (inputs := self._sights.asked_for()):
                self._sights.show(twin.look(frozenset(inputs)), twin.now_ns)
            if twin.fault == "remote":
                self._remote.publish(self._remote.msg_type(ly=0.4))
        if twin.fault == "silence":
            self._held.clear()
        if not (self._is_bursty and due_ns % _STALL_EVERY_NS < _STALL_NS - TICK_NS):
            for topic, _, data in self._held:
                self._outputs[topic].publish(data)
            self._held.clear()

    def _on_reply(self, _: str, success: bool, message: str) -> None:
        self._refusal = "" if success else message

    def _operate(self) -> None:
        """Arm, stow, start and rule, as a referee would at the console."""
        desk = self._desk
        desk.attend()
        status = desk.status
        stage = status and (status.label, status.phase, status.elapsed_s)
        self._stuck = self._stuck if stage == self._stuck[0] else (stage, monotonic())
        if monotonic() - self._stuck[1] > _PATIENCE_S:
            why = status and (status.stop_reason or self._refusal)
            raise HarnessError(f"the rehearsal has been stuck for {_PATIENCE_S:g} s: {why or 'nobody answers'}")
        if not status or desk.is_waiting or monotonic() - self._acted_s < _RETRY_S:
            return
        self._acted_s = monotonic()
        if status.phase == "ruling":
            desk.close_trial(self._twin.ruling())
        elif status.phase == "offered" and status.label == self._placed and status.gate == "disarmed":
            desk.arm(gripper_is_clear=True)
        elif status.phase == "offered" and status.gate == "armed":
            desk.stow() if status.obstacles else desk.go()

    def close(self) -> None:
        """A real dog is still there when the nodes are told to end, and answers their stop."""
        until_s = monotonic() + _LINGER_S
        while monotonic() < until_s:
            self._tick()
            sleep(CONTROL_PERIOD_S / 4)
        self._backend.close()


if __name__ == "__main__":
    accept_any_length()
    run_node(Emulator)
