"""What the user gives in place of, or for lack of, what a bag carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dogbench.bags.binding import parse_topics
from dogbench.episode.setup import Setup
from dogbench.errors import InputError
from dogbench.task.marks import Mark, load_marks
from dogbench.task.profile import Profile, load_profile
from dogbench.task.robot import Robot, load_robot
from dogbench.task.rules import Rules, load_rules
from dogbench.task.scene import Scene, load_scene


@dataclass(frozen=True)
class Overrides:
    scene: Scene | None = None
    robot: Robot | None = None
    rules: Rules | None = None
    profile: Profile | None = None
    topics: Mapping[str, str] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    start_s: float | None = None
    end_s: float | None = None

    @staticmethod
    def from_options(
        scene: str | None = None,
        robot: str | None = None,
        rules: str | None = None,
        profile: str | None = None,
        topics: Sequence[str] | None = None,
        marks: str | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> "Overrides":
        return Overrides(
            load_scene(scene) if scene else None,
            load_robot(robot) if robot else None,
            load_rules(rules) if rules else None,
            load_profile(profile) if profile else None,
            parse_topics(topics or ()),
            load_marks(marks) if marks else (),
            start_s,
            end_s,
        )

    def setup(self, stored: Setup | None) -> Setup:
        """A bag with no setup gets no scene or robot but the user's: it is never judged against a default."""
        given = {name: value for name in ("scene", "robot", "rules", "profile") if (value := getattr(self, name))}
        if stored is None:
            # Our own contacts message says by NaN what it does not cover.
            by_type = Profile(name="by type", contacts_cover=("feet", "gripper", "body"))
            stored = Setup(rules=self.rules or load_rules(), profile=by_type)
        elif self.profile and _was_applied(self.profile, stored):
            del given["profile"]
        return stored.model_copy(update=given | ({"suite": None, "part": None} if self.scene else {}))


def _was_applied(profile: Profile, stored: Setup) -> bool:
    """Whether a driver recorded the bag by this very profile. Any other rig's would correct its readings twice."""
    if stored.rig and stored.rig.model_dump() == profile.model_dump():
        return True
    corrects = profile.markers or profile.joint_offsets_rad or profile.reversed_joints or profile.gripper
    if corrects or profile.legs or profile.arm or (profile.frames and stored.rig and stored.rig.frames):
        how = f"by the profile {stored.rig.name!r} as it was then" if stored.rig else "on its own topics"
        raise InputError(
            f"profile {profile.name!r} is for a rig's raw topics, but dogbench recorded this bag {how}, "
            "with every correction made; leave out --profile"
        )
    return False
