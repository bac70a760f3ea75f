"""Missing data earns nothing and is never guessed."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import synthetic as syn
from dogbench.scoring.score import score

NEEDS = {
    "base": {"path_efficiency", "motion_smoothness"},
    "joints": {"energy_efficiency"},
    "contacts": {"collision_safety"},
    "imu": set(),
}


def blanked(series, *names):
    names = names or [name for name in series.columns() if name != "t_ns"]
    return replace(series, **{name: np.full_like(getattr(series, name), np.nan) for name in names})


DAMAGE = {
    "silent": lambda series: series.rows(np.s_[:0]),
    "all NaN": blanked,
    "gappy": lambda series: syn.without(series, 1, 2),
    "late": lambda series: series.rows(np.s_[50:]),
}


def damaged(recorded, role, damage):
    if role == "joints":
        return replace(recorded, joints=tuple(map(damage, recorded.joints)))
    if role == "bottle":
        return replace(recorded, bottles={0: damage(recorded.bottles[0])})
    return replace(recorded, **{role: damage(getattr(recorded, role))})


def missing(result):
    return {name for name, value in result.metrics.items() if value is None}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("role", NEEDS)
def test_missing_topic_loses_its_metrics_and_the_ceiling_says_so(role, damage):
    whole, result = score(syn.episode()), score(damaged(syn.episode(), role, DAMAGE[damage]))
    weights = dict(syn.setup().rules.weights)
    assert (result.outcome, missing(result), bool(result.notes)) == ("delivered", NEEDS[role], bool(NEEDS[role]))
    assert result.score == approx(whole.score - sum(weights[name] * whole.metrics[name] for name in NEEDS[role]))
    assert result.score_ceiling == approx(result.score + sum(weights[name] for name in NEEDS[role]))


@pytest.mark.parametrize("role", [*NEEDS, "bottle"])
def test_short_gap_loses_nothing(role):
    result = score(damaged(syn.episode(), role, lambda series: syn.without(series, 3.2, 3.6)))
    assert result.score == approx(score(syn.episode()).score, abs=1e-5)


def test_missing_metrics_could_not_have_paid_without_a_delivery():
    result = score(replace(syn.idle(evidence="poses"), joints=()))
    assert (result.score, result.score_ceiling) == (0, 0)
    assert missing(result) == {"energy_efficiency", "collision_safety"}


def test_foot_contacts_are_no_evidence_of_grip_or_collision():
    unsensed = ("grips_n_s", "collision_n_s", "trunk_on_ground_n_s", "person_n_s", "peak_collision_force_n")
    feet_only = damaged(syn.episode(), "contacts", lambda contacts: blanked(contacts, *unsensed))
    assert score(feet_only) == score(syn.episode(evidence="gripper"))


def test_lost_contact_messages_may_have_held_a_hit():
    assert missing(score(replace(syn.episode(), lost=frozenset({"contacts"})))) == {"collision_safety"}


@pytest.mark.parametrize(("joint", "has_robot", "known"), [(13, True, False), (19, True, True), (19, False, False)])
def test_energy_needs_every_leg_and_arm_joint_or_every_joint_in_the_bag(joint, has_robot, known):
    recorded = syn.idle(setup=None if has_robot else syn.setup(robot=None))
    recorded.joints[0].effort[:, joint] = np.nan
    assert score(recorded).measures.energy_j == (approx(13 * syn.POWER_W) if known else None)


def test_slow_base_poses_give_a_path_but_no_smoothness():
    assert missing(score(syn.episode(rate_hz=10))) == {"motion_smoothness"}


@pytest.mark.parametrize(
    "damage",
    [
        DAMAGE["silent"],
        blanked,
        lambda poses: blanked(poses, "quat_xyzw"),
        lambda poses: replace(poses, quat_xyzw=0 * poses.quat_xyzw),
        lambda poses: syn.without(poses, 8, 99),
        lambda poses: syn.without(poses, 7, 10.2),
        lambda poses: syn.without(poses, 2, 10.2),
    ],
)
def test_bottle_that_was_not_seen_to_arrive_is_unjudged(damage):
    result = score(damaged(syn.episode(), "bottle", damage))
    assert (result.outcome, result.score) == ("unjudged", None)


def test_bottle_hidden_for_part_of_the_carry_is_delivered():
    assert score(damaged(syn.episode(), "bottle", lambda poses: syn.without(poses, 6, 8))).outcome == "delivered"


def test_gap_elsewhere_does_not_excuse_a_bottle_that_was_seen_to_fall():
    fall = syn.through(*syn.LIFT, (8, (2.7, 1.9, 1.3)), (8.5, (2.7, 1.9, 1.3)), (8.8, syn.DESTINATION))
    recorded = syn.episode(bottle=fall, grip=syn.during((4, 8.5)))
    assert score(damaged(recorded, "bottle", DAMAGE["gappy"])).outcome == "stopped"
