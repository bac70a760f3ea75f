"""Whether a real robot may move: arming, the stops that latch, and the setpoints that reach it."""

from collections.abc import Collection, Iterator

from dogbench.episode.action import Action
from dogbench.errors import HarnessError, InputError
from dogbench.rig.gate import Hazards, Limiter, Stop
from dogbench.rig.link import BEAT_TIMEOUT_S, Link
from dogbench.rig.senses import Senses
from dogbench.ros.limbs import Hold, Limbs
from dogbench.ros.node import BenchNode
from dogbench.task.profile import Profile
from dogbench.task.robot import Robot

DISARMED, ARMING, ARMED = "disarmed", "arming", "armed"
GRIPPER_WARNING = "THE GRIPPER WILL CLOSE: take hands and things out of it, then confirm"
_ARM_RESTARTED_S = 1.0
_STOWING_SHARE, _STOWED_RAD, _JAWS_M = 0.5, 0.1, 0.005


class Helm:
    def __init__(
        self, node: BenchNode, profile: Profile, robot: Robot, senses: Senses, inputs: Collection[str]
    ) -> None:
        self.gate, self.stop_reason = DISARMED, ""
        self.hazards, self.limiter = Hazards(profile, senses), Limiter(profile, robot, senses)
        self.limbs = Limbs(node, profile)
        self._profile, self._robot, self._senses = profile, robot, senses
        self._inputs = inputs
        self._link = Link(str(node.context.get_domain_id()), is_driver=True)
        self._standing_up: Iterator[None] = iter(())
        self._armed_ns = self._guarded_ns = self._sent_ns = 0
        self._arm_is_enabled = self._is_walking = False

    @property
    def has_operator(self) -> bool:
        return bool(self._link.latest.get("has_operator"))

    def obstacles(self, now_ns: int) -> list[str]:
        """To arming."""
        found = [stop.detail for stop in self.hazards.present(self._inputs, now_ns)] + self.limbs.unheard()
        if silence := self._link.silence("watchdog", now_ns):
            found.append(f"{silence}; it must run on this computer")
        elif not self.has_operator:
            found.append("no operator's heartbeat; start `dogbench referee`")
        elif not (found or self._link.latest["ready"]):
            found.append("the watchdog cannot reach the robot yet")
        if self.limbs.is_halting:
            found.append(self.limbs.legs.trouble or "the last stop is still under way")
        return found

    def _gripper_will_close(self) -> bool:
        arm, kept_m, now_m = self.limbs.arm, self.limiter.gripper_m, self._senses.gripper_m
        squeezes = kept_m is not None and now_m is not None and kept_m < now_m - _JAWS_M
        return bool(arm and ((arm.must_be_enabled and not self._arm_is_enabled) or squeezes))

    def arm(self, gripper_is_clear: bool, now_ns: int) -> None:
        if self._gripper_will_close() and not gripper_is_clear:
            raise InputError(GRIPPER_WARNING)
        self.limiter.forget()
        if self.limbs.arm and self.limbs.arm.must_be_enabled and not self._arm_is_enabled:
            self.limbs.arm.enable()
            self._arm_is_enabled, self.limiter.gripper_m = True, 0.0
        self.gate, self.stop_reason, self._armed_ns = ARMING, "", now_ns
        self._standing_up = self.limbs.legs.standing_up(self._senses.is_balancing)

    def _hold(self, now_ns: int) -> Hold:
        return self.limiter.holding(not self._senses.is_overdue("arm", now_ns))

    def stop(self, reason: str, now_ns: int) -> None:
        self.limbs.halt(self._hold(now_ns))
        self.limiter.forget()
        if self.gate != DISARMED:
            self.gate, self.stop_reason, self._is_walking = DISARMED, reason, False
            self.limbs.remarks.say(f"stopped: {reason}")

    def _danger(self, now_ns: int, held_up_s: float) -> Stop | None:
        tripped, reason = self._link.latest.get("tripped", (0, ""))
        if held_up_s > BEAT_TIMEOUT_S:
            return Stop("harness_error", f"the driver was held up for {held_up_s:.2f} s; its computer is too busy")
        if reason := (reason if tripped == self._armed_ns else self._link.silence("watchdog", now_ns)):
            return Stop("harness_error", reason)
        return next(self.hazards.present(self._inputs, now_ns), None)

    def guard(self, now_ns: int) -> Stop | None:
        """Why the robot must be stopped now, if it must."""
        held_up_s, self._guarded_ns = (now_ns - self._guarded_ns) / 1e9, now_ns
        self._link.listen(now_ns)
        if self._senses.age_s("arm", now_ns) > _ARM_RESTARTED_S:
            self._arm_is_enabled = False
        if self.gate == DISARMED:
            return None
        danger = self._danger(now_ns, held_up_s)
        try:
            if not danger and self.gate == ARMING and next(self._standing_up, ARMED) == ARMED:
                self.gate = ARMED
                self.limbs.remarks.say("armed")
        except HarnessError as error:
            return Stop("harness_error", str(error))
        return danger

    def drive(self, action: Action) -> None:
        self.limiter.take(action if self.limbs.arm else Action(action.twist))
        self._is_walking = True

    def _stowed(self) -> Action:
        gripper = self._profile.gripper
        opening_m = min(gripper.opening_m, self._robot.gripper.max_opening_m) if gripper else None
        return Action(arm_rad=self._robot.arm.stowed_rad, gripper_m=opening_m)

    def stow(self) -> None:
        """As each simulated episode begins: the arm folded and the gripper open."""
        if self.limbs.arm:
            self.limiter.take(self._stowed(), _STOWING_SHARE)

    @property
    def is_stowed(self) -> bool:
        goal, arm_rad, opening_m = self._stowed(), self._senses.arm_rad, self._senses.gripper_m
        if not (self.limbs.arm and arm_rad and goal.arm_rad):
            return True
        is_open = goal.gripper_m is None or opening_m is None or opening_m > 0.8 * goal.gripper_m
        return is_open and all(abs(a - b) < _STOWED_RAD for a, b in zip(arm_rad, goal.arm_rad, strict=True))

    def act(self, now_ns: int) -> None:
        """Once a control period. The watchdog hears first, so that it knows of every motion."""
        limiter, step_s, self._sent_ns = self.limiter, (now_ns - self._sent_ns) / 1e9, now_ns
        limiter.advance(step_s)
        is_safe = self.gate == DISARMED and not self.limbs.is_halting
        self._link.say(arming=0 if is_safe else self._armed_ns, hold=self._hold(now_ns))
        self.limbs.tick()
        if self.gate == ARMED and self._is_walking:
            self.limbs.legs.walk(limiter.twist)
        if self.gate == ARMED and self.limbs.arm and limiter.arm_rad:
            opening_m = limiter.gripper_m
            if opening_m is None and self.limbs.arm.must_be_enabled:
                opening_m = self._senses.gripper_m
            self.limbs.arm.send(limiter.arm_rad, opening_m)

    def close(self, now_ns: int) -> None:
        if self.gate != DISARMED:
            self.stop("the driver was shut down", now_ns)
        self.limbs.finish_halting()
