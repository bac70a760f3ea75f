"""All that can move a real robot. The driver and its watchdog each have one, and stop it in the same way."""

from collections.abc import Sequence
from time import monotonic, sleep

from dogbench.errors import InputError
from dogbench.ros.arms import Arm
from dogbench.ros.legs import legs_of
from dogbench.ros.node import BenchNode
from dogbench.ros.remarks import Remarks
from dogbench.task.profile import Profile

_HOLDS = 3
_LAST_WORDS_S = 4.0  # a launcher waits five

Hold = tuple[Sequence[float] | None, float | None]


class Limbs:
    def __init__(self, node: BenchNode, profile: Profile) -> None:
        if not profile.legs:
            raise InputError(f"profile {profile.name!r}: legs: missing; without it the rig can only be observed")
        self.legs, self.arm = legs_of(node, profile.legs), Arm(node, profile) if profile.arm else None
        self.remarks, self._profile = Remarks(node.get_name()), profile
        self._holds: list[Hold] = []

    def unheard(self) -> list[str]:
        parts = ((self.legs, self._profile.legs), (self.arm, self._profile.arm))
        deaf = (control.command for part, control in parts if part and control and not part.is_heard)
        return [f"the robot does not yet listen on {topic}, or a service of the profile is missing" for topic in deaf]

    def halt(self, hold: Hold) -> None:
        """Stop walking, and hold the arm there if it has been moved."""
        self.legs.halt()
        self._holds = [hold] * _HOLDS
        self._hold()

    def _hold(self) -> None:
        arm_rad, opening_m = self._holds.pop()
        if self.arm and arm_rad:
            self.arm.send(arm_rad, opening_m, is_hold=True)

    @property
    def is_halting(self) -> bool:
        return self.legs.is_halting or bool(self._holds)

    def tick(self) -> None:
        self.legs.tick()
        if self._holds:
            self._hold()

    def finish_halting(self) -> None:
        """Before the process ends."""
        until_s = monotonic() + _LAST_WORDS_S
        while self.is_halting and monotonic() < until_s:
            sleep(0.02)
            self.tick()
        if self.is_halting or self.legs.trouble:
            self.remarks.say("THE ROBOT HAS NOT CONFIRMED THE STOP: use its remote control")
        self.remarks.close()
