"""The ``dog_driver`` node: a real robot behind the topics and services that the simulator has, and a safety gate."""

import gc
from collections.abc import Callable
from time import monotonic, sleep
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from std_srvs.srv import Trigger
from water_delivery.msg import DriverStatus
from water_delivery.srv import ArmDriver, MarkEvent, RuleTrial, StartEpisode, StopEpisode

from dogbench.episode.episode import Event
from dogbench.errors import InputError
from dogbench.rig.clock import host_ns
from dogbench.rig.gate import Stop
from dogbench.rig.setups import rig_setups
from dogbench.rig.trial import Trial
from dogbench.ros import qos, rulings, strangers
from dogbench.ros.cameras import Cameras
from dogbench.ros.graph import SIM_DOMAINS
from dogbench.ros.helm import ARMED, DISARMED, Helm
from dogbench.ros.lockstep import Lockstep
from dogbench.ros.middleware import accept_any_length
from dogbench.ros.node import BenchNode, from_stamp, run_node, to_stamp
from dogbench.ros.pilot import STALE, Pilot
from dogbench.ros.readiness import Offer, Readiness
from dogbench.ros.relay import Relay
from dogbench.ros.scenery import Scenery
from dogbench.ros.status import status_of
from dogbench.ros.tap import Wicket
from dogbench.ros.vital_signs import vital_signs
from dogbench.task.files import choices
from dogbench.task.profile import bottle_roles, load_profile
from dogbench.task.robot import JOINTS
from dogbench.task.task import CONTROL_PERIOD_S, ONBOARD, STATE

_CAUSES = ("stopped", "judged", "agent_error", "harness_error")
_URGENT = ("driver/stop", "episode/stop", "episode/mark")
_GO_NS = 10**9
_TICKS_A_REPORT = 20


class DogDriver(BenchNode):
    def __init__(self) -> None:
        super().__init__("dog_driver")
        self._profile = profile = load_profile(self.parameter("profile", "go2_piper", "A shipped profile or a file."))
        self._setups = rig_setups(
            profile,
            self.parameter("scene", "", "A shipped scene or a scene file. Without one, the driver cannot be armed."),
            self.parameter("robot", "", "A shipped robot or a robot file; by default the profile's."),
            "emulated" if self.context.get_domain_id() in SIM_DOMAINS else "real",
        ).but(track=self.parameter("track", STATE, "state, or onboard to keep the tracker from the agent."))
        setup = self._setups.unvaried
        assert setup.robot
        self._has_agent = self.parameter("has_agent", False, "The agent node drives, and no other node may.")
        inputs = self.parameter("inputs", "", "What the agents need, with commas between.")
        self._inputs = list(filter(None, inputs.split(",")))
        self._inputs += ["odometry"] * (setup.track == ONBOARD and setup.profile.topics["base"] != "odom")
        self._relay = Relay(self, setup)
        self._senses = self._relay.intake.senses
        self._cameras = Cameras(self, profile, self._senses)
        self._helm: Helm | None = None
        self._pilot: Pilot | None = None
        if not self.parameter("observe", False, "Only watch: no publisher of any command is made."):
            self._helm = Helm(self, profile, setup.robot, self._senses, self._inputs)
            self._pilot = Pilot(self, self._helm, self._relay, setup.robot, self._inputs, self._has_agent)
        self._company = Lockstep(self, self._has_agent)
        self._readiness = Readiness(self, setup, self._relay, self._company, self._inputs, self._has_agent)
        self._scenery = Scenery(self, setup.robot)
        if setup.scene:
            self._scenery.furnish(setup.scene)
        self._offer: Offer | None = None
        self._trial: Trial | None = None
        self._ticks = self._go_ns = 0
        self._reported: object = None

        self._status = self.create_publisher(DriverStatus, "driver/status", qos.LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.STATUS)
        services: dict[str, tuple[Any, Callable[[Any], str]]] = {
            "driver/arm": (ArmDriver, self._on_arm),
            "driver/stop": (Trigger, self._on_stop),
            "driver/stow": (Trigger, self._on_stow),
            "episode/start": (StartEpisode, self._on_offer),
            "episode/go": (Trigger, self._on_go),
            "episode/stop": (StopEpisode, self._on_end),
            "episode/mark": (MarkEvent, self._on_mark),
            "episode/close": (RuleTrial, self._on_close),
        }
        self._wickets = {name: Wicket(self, kind, name, answer) for name, (kind, answer) in services.items()}
        self._due_s = monotonic()
        gc.freeze()  # a collection of all that was imported would hold up a stop

    @property
    def _running(self) -> Trial | None:
        return self._trial if self._trial and self._trial.phase == "running" else None

    def _stop(self, stop: Stop) -> None:
        now_ns = host_ns()
        if self._helm and self._helm.gate != DISARMED:
            self._helm.stop(stop.detail or f"the episode ended ({stop.cause})", now_ns)
        if self._trial:
            self._trial.end(stop, now_ns)
            self._relay.announce()

    def spin(self, executor: Any) -> None:
        """State goes out on one tick, and the agent's answer is taken on the next."""
        if monotonic() - self._due_s > 2 * CONTROL_PERIOD_S:  # held up, so that a stop would go by old readings
            self._relay.pass_on_state()
        self._due_s = max(self._due_s + CONTROL_PERIOD_S / 2, monotonic())
        sleep(max(0.0, self._due_s - monotonic()))
        self._tick()
        if self._ticks % _TICKS_A_REPORT == 0:  # for parameters, and for the answers of the robot's services
            executor.spin_once(0)

    def _tick(self) -> None:
        self._ticks += 1
        is_sensing, helm, pilot = self._ticks % 2, self._helm, self._pilot
        if is_sensing:
            self._relay.intake.wants_stance = not self._running
            self._relay.pass_on_state()
        now_ns = host_ns()
        if helm and (danger := helm.guard(now_ns)):
            self._stop(danger)
        if self._running and now_ns >= self._running.end_ns:
            self._stop(Stop("timeout", ""))
        if is_sensing:
            if pilot and self._running:
                pilot.show(self._running, now_ns)
            self._cameras.relay()
            return
        self._company.poll()
        for name in _URGENT if self._running and self._ticks % _TICKS_A_REPORT else self._wickets:
            self._wickets[name].serve()
        now_ns = host_ns()
        if pilot and self._running:
            if stop := pilot.drive(self._running, self._company, now_ns):
                self._stop(stop)
        elif helm:
            helm.act(now_ns)
        self._keep_books(now_ns)

    def _keep_books(self, now_ns: int) -> None:
        trial, helm = self._trial, self._helm
        if trial and trial.phase == "settling":
            if trial.ending == Stop("agent_error", STALE) and helm and not helm.has_operator:
                trial.ending = Stop("harness_error", f"{STALE}, and the operator's heartbeat was lost too")
            trial.advance(now_ns)
            self._relay.announce()
        state = (helm and helm.gate, trial and trial.phase, self._offer and self._offer.label)
        if state == self._reported and self._ticks % _TICKS_A_REPORT:
            return
        if helm and helm.gate != DISARMED:
            for sign in strangers.players(self):
                self._stop(Stop("harness_error", sign))
        self._reported = state
        self._report(now_ns)
        self._cameras.follow_demand()
        if self._ticks % (5 * _TICKS_A_REPORT) == 0:
            message = DiagnosticArray(status=list(vital_signs(self._profile, self._relay, helm, now_ns)))
            message.header.stamp = to_stamp(now_ns)
            self._diagnostics.publish(message)

    def _obstacles(self, now_ns: int, to_arming: bool = False) -> list[str]:
        if self._trial:
            return ["the last trial is not closed"]
        if to_arming:
            return self._readiness.to_arming(*self._commanding(), now_ns)
        return self._readiness.to_starting(self._offer, self._helm, now_ns)

    def _report(self, now_ns: int) -> None:
        helm, senses = self._helm, self._senses
        status = status_of(senses, helm, self._offer, self._trial, now_ns)
        if not self._trial:
            status.obstacles = self._obstacles(now_ns, to_arming=bool(helm and helm.gate == DISARMED))
            status.placing = list(map(str, self._readiness.places(self._offer, now_ns)))
        self._status.publish(status)
        if "base" in senses.poses:
            angles = [senses.joints.get(name, (0.0,))[0] for name in JOINTS]
            roles = bottle_roles(self._setups.unvaried.bottles)
            bottles = [senses.poses.get(role, senses.poses["base"]).values for role in roles]
            self._scenery.show(now_ns, senses.poses["base"].values, angles, bottles)

    def _commanding(self) -> tuple[Helm, Pilot]:
        if not (self._helm and self._pilot):
            raise InputError("this driver only observes, and commands nothing")
        return self._helm, self._pilot

    def _on_arm(self, request: Any) -> str:
        helm, pilot = self._commanding()
        if helm.gate != DISARMED:
            return f"{helm.gate} already"
        if obstacles := self._obstacles(host_ns(), to_arming=True):
            raise InputError("; ".join(obstacles))
        helm.arm(request.gripper_is_clear, host_ns())
        pilot.commanders.admit()
        return "arming: the dog is standing up"

    def _on_stop(self, _: Any) -> str:
        if self._helm and self._helm.gate == DISARMED:
            self._helm.stop("", host_ns())  # whatever moves it, the operator wants it stopped
        self._stop(Stop("stopped", "by the operator"))
        return "stopped" if self._helm else "the trial is ended, but this driver only observes: STOP THE ROBOT YOURSELF"

    def _on_stow(self, _: Any) -> str:
        helm, _ = self._commanding()
        if helm.gate != ARMED or self._trial:
            raise InputError("the arm is stowed once the driver is armed, and before the trial")
        helm.stow()
        return "stowing the arm, and opening the gripper"

    def _on_offer(self, request: Any) -> str:
        """The recorder asks again and again, and the trial starts once the operator has said go."""
        if not self._setups.unvaried.scene or self._trial:
            raise InputError("the running trial" if self._trial else "a scene")
        offer = self._offer
        if not offer or (offer.label, offer.setup.seed, offer.setup.agent) != (
            request.label,
            request.seed,
            request.agent,
        ):
            setup = self._setups.for_seed(request.seed).model_copy(update={"agent": request.agent})
            self._offer = offer = Offer(request.label, setup, setup.model_dump_json(exclude_none=True))
            self._go_ns = 0
            assert setup.scene
            self._scenery.furnish(setup.scene)
        now_ns = host_ns()
        if now_ns - self._go_ns > _GO_NS or self._obstacles(now_ns):
            raise InputError(f"the operator to start {offer.label}")
        self._trial, self._go_ns = Trial(offer.setup, max(now_ns, self._relay.latest_ns + 1)), 0
        self._company.restart(now_ns)
        if self._pilot:
            self._pilot.begin(self._trial)
        self._relay.begin(self._trial)
        return ""

    def _on_go(self, _: Any) -> str:
        if obstacles := self._obstacles(host_ns()):
            raise InputError("; ".join(obstacles))
        self._go_ns = host_ns()
        return "go"

    def _on_end(self, request: Any) -> str:
        cause = request.cause or "stopped"
        if not self._running or from_stamp(request.start) not in (0, self._running.start_ns):
            raise InputError("that episode is not running")
        self._stop(Stop(cause if cause in _CAUSES else "stopped", request.detail))
        return "" if cause in _CAUSES else f"stopped, but there is no cause {cause!r}; {choices(cause, list(_CAUSES))}"

    def _on_mark(self, request: Any) -> str:
        if not self._trial:
            raise InputError("no trial is under way")
        mark = Event(host_ns(), request.kind, "", request.detail, request.bottle, request.impulse_n_s)
        done = self._trial.mark(mark)
        self._relay.announce()
        self._reported = None
        return done

    def _on_close(self, request: Any) -> str:
        if not self._trial or self._trial.phase != "ruling":
            raise InputError("no trial is waiting for a ruling")
        self._trial.close(rulings.from_request(request))
        self._company.restart(host_ns())
        self._relay.announce()
        self._trial = self._offer = None
        return "closed"

    def close(self) -> None:
        if self._helm:
            self._helm.close(host_ns())


if __name__ == "__main__":
    accept_any_length()
    run_node(DogDriver, guards_a_robot=True)
