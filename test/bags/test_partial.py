"""Bags that hold less than they should, or hold it elsewhere, never pass for a better or a worse robot."""

from dataclasses import replace

import numpy as np
import pytest

import foreign
import synthetic
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode, read_episodes
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.profile import Profile, load_profile
from dogbench.task.rules import load_rules
from foreign import OURS, but, delivery, figures, joint_states, like, merged, ours, says, scored, story


@pytest.fixture
def bag(tmp_path):
    return lambda *topics: foreign.write_mcap(tmp_path / "bag.mcap", merged(*topics))


def test_our_delivery_is_confirmed_without_its_contacts_too():
    assert score(read_episode(OURS, Overrides(topics={"contacts": "none"}))).outcome == "delivered"


def test_rule_that_asks_for_longer_than_was_recorded_is_no_failure():
    rules = load_rules()
    patient = rules.model_copy(update={"delivery": rules.delivery.model_copy(update={"stand_s": 5})})
    assert score(read_episode(OURS, Overrides(rules=patient))).outcome == "unjudged"


def test_our_bag_with_renamed_topics_is_bound_by_type(bag):
    names = {"/truth/odom": "/odom", "/truth/bottle": "/flask"}
    renamed = bag([replace(message, topic=names.get(message.topic, message.topic)) for message in ours()])
    assert score(read_episode(renamed)).score == score(read_episode(OURS)).score


def test_bottle_is_not_taken_for_the_base(bag):
    result = scored(bag(but(delivery(), "/odom")))
    assert (result.outcome, result.measures.path_length_m) == ("delivered", None)


def test_goal_is_taken_for_neither_base_nor_bottle(bag):
    goal = foreign.pose_stamped(story().base.rows(slice(1)), "/goal_pose")
    assert figures(scored(bag(delivery(), goal))) == like()


def test_truncated_delivery_is_not_the_robots_failure(bag):
    path = bag(delivery())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = scored(path)
    assert (result.outcome, says(result, "last whole chunk")) == ("harness_error", True)


def test_legs_and_arm_may_come_on_two_topics(bag):
    (joints,) = story().joints
    path = bag(
        but(delivery(), "/joint_states"),
        joint_states(joints, range(12), "/legs"),
        joint_states(joints, range(12, 20), "/arm"),
    )
    with pytest.raises(InputError, match=r"take both with joints=/legs\+/arm"):
        scored(path)
    assert figures(scored(path, topics={"joints": "/legs+/arm"})) == like()


def test_profile_maps_other_joint_names(bag):
    (joints,) = story().joints
    theirs = tuple(f"j{number}" for number in range(len(joints.names)))
    path = bag(but(delivery(), "/joint_states"), joint_states(replace(joints, names=theirs)))
    assert says(scored(path), "joint_names")
    profile = Profile(name="lab", joint_names=dict(zip(theirs, joints.names, strict=True)))
    assert figures(scored(path, profile=profile)) == like()


def test_profile_refuses_a_joint_that_does_not_exist(tmp_path):
    (tmp_path / "lab.yaml").write_text("name: lab\njoint_names: {knee: FL_calf}\n")
    with pytest.raises(InputError, match=r"joint_names\.knee: .* did you mean 'FL_calf_joint'"):
        load_profile(tmp_path / "lab.yaml")


def test_slow_odometry_alone_still_gives_a_path(bag):
    line = synthetic.poses(synthetic.stamps(20, 1), lambda t: np.outer(t, (0.5, 0, 0)), frame="odom")
    assert score(read_episode(bag(foreign.odometry(line)))).measures.path_length_m == pytest.approx(10)


def test_episodes_may_share_the_stamp_between_them(tmp_path):
    length_ns = ours()[-1].log_ns - ours()[0].log_ns

    def later(message):
        sec, nanosec = divmod(message.log_ns + length_ns, 10**9)
        stamp = sec.to_bytes(4, "little") + nanosec.to_bytes(4, "little")
        return replace(
            message, log_ns=message.log_ns + length_ns, content=message.content[:4] + stamp + message.content[12:]
        )

    path = foreign.write_mcap(tmp_path / "two.mcap", [*ours(), *map(later, ours())])
    assert [score(found.episode) for found in read_episodes(path)] == [score(read_episode(OURS))] * 2
