"""How episodes end: crashes, stops, the time limit, errors and a referee's marks."""

from dataclasses import replace

import pytest
from pytest import approx

import synthetic as syn
from dogbench.scoring.score import score
from synthetic import mark

DROP = {"bottle": syn.through(*syn.LIFT, (7.5, (1.4, 2, 1.0)), (7.9, (1.4, 2, 0.1))), "grip": syn.during((4, 7.5))}


def limited(limit_s):
    return syn.setup(scene=syn.scene(max_time_seconds=limit_s))


def pushing(force_n, begin_s, end_s):
    return lambda t: force_n * syn.during((begin_s, end_s))(t)


def refereed(*marks, **changes):
    """A rig that records its base poses and joints, and nothing else."""
    return replace(syn.episode(marks=marks, evidence="poses", **changes), bottles={})


@pytest.mark.parametrize(
    ("story", "outcome", "total", "words"),
    [
        (DROP, "dropped", 0.1, "dropped at 7.8"),
        ({"end_s": 8}, "stopped", 0.1, "stopped at 8.00 s"),
        ({"setup": limited(11)}, "timeout", 0.1, "time limit passed at 11.00 s"),
        ({"setup": limited(3)}, "timeout", 0, "never grasped"),
        ({"person_n": pushing(1, 2, 2.02)}, "crashed", 0, "at 2.00 s the robot ran into a person"),
        ({"collision_n": pushing(201, 7, 8)}, "crashed", 0.1, "impulse passed 200"),
        ({"collision_n": pushing(900, 10.6, 11)}, "crashed", 0.1, "impulse passed 200"),
        ({"trunk_n": pushing(440, 2, 99)}, "fell", 0, "fell at 2.00 s"),
        ({"trunk_n": pushing(1, 2, 99), "person_n": pushing(1, 3, 4)}, "crashed", 0, "person"),
        ({"trunk_n": pushing(1, 2, 99), "marks": [mark(3, "crashed")]}, "crashed", 0, "referee"),
        ({"end_s": 8, "cause": "agent_error"}, "agent_error", 0, "at 8.00 s"),
        ({"end_s": 8, "cause": "harness_error"}, "harness_error", None, "at 8.00 s"),
        ({"setup": syn.setup(scene=None)}, "unjudged", None, "no scene"),
    ],
)
def test_outcome_has_its_score_and_reason(story, outcome, total, words):
    result = score(syn.episode(**story))
    assert (result.outcome, result.score, result.counts) == (outcome, total, total is not None)
    assert words in result.reason


def test_impulse_under_the_limit_costs_collision_safety_only():
    assert score(syn.episode(collision_n=pushing(199, 7, 8))).score == approx(
        score(syn.episode()).score - 0.025 * 0.995
    )


@pytest.mark.parametrize("cause", ["agent_error", "harness_error", "timeout"])
def test_nothing_undoes_a_confirmed_delivery(cause):
    assert score(syn.episode(cause=cause)) == score(syn.episode())


def test_delivery_confirmed_at_the_limit_counts():
    assert score(syn.episode(setup=limited(11.5))).metrics["time_efficiency"] == approx(1 - 10 / 11.5, abs=0.015)


def test_recording_that_breaks_off_is_a_harness_error():
    assert score(replace(syn.episode(end_s=8), events=(mark(0, "start"),))).outcome == "harness_error"


def test_bag_without_events_is_one_episode():
    assert score(syn.episode(cause=None)) == score(syn.episode())


def test_unjudged_bag_has_no_time_limit():
    result = score(refereed(setup=limited(5)))
    assert (result.outcome, result.score, result.measures.duration_s) == ("unjudged", None, 13)
    assert set(result.metrics.values()) == {None}


def test_referee_stands_in_for_every_sensor():
    marks = (mark(2, "fell"), mark(3, "collision", impulse_n_s=50), mark(5, "grasped"), mark(10, "delivered"))
    recorded = refereed(*marks)
    result = score(replace(recorded, imu=None, base=None))
    assert (result.outcome, result.measures.duration_s, result.measures.fetch_s) == ("delivered", 10, 5)
    assert (result.metrics["stability"], result.metrics["collision_safety"]) == approx((0.8, 0.75))
    assert "referee" in result.reason


@pytest.mark.parametrize(
    ("marks", "outcome"),
    [
        ([mark(5, "grasped")], "stopped"),
        ([mark(5, "grasped"), mark(6, "dropped")], "dropped"),
        ([mark(5, "grasped"), mark(6, "dropped"), mark(7, "grasped"), mark(9, "delivered")], "delivered"),
        ([mark(5, "grasped"), mark(6, "crashed"), mark(9, "delivered")], "crashed"),
        ([mark(5, "grasped"), mark(6, "collision", impulse_n_s=201)], "crashed"),
        ([mark(5, "grasped"), mark(6, "fell")], "fell"),
        ([mark(4, "fell"), mark(5, "grasped")], "stopped"),
        ([mark(0.5, "grasped"), *(mark(at, "fell") for at in range(1, 6)), mark(9, "delivered")], "fell"),
    ],
)
def test_marks_alone_decide_the_outcome(marks, outcome):
    result = score(replace(refereed(*marks), base=None, imu=None))
    assert (result.outcome, result.metrics["grasp_success"]) == (outcome, 1)


def test_referee_who_calls_the_delivery_after_the_limit_calls_a_timeout():
    result = score(refereed(mark(10, "delivered"), setup=limited(8)))
    assert (result.outcome, result.score) == ("timeout", 0)


def test_silence_of_a_referee_is_not_a_clean_record():
    def metrics(*marks):
        found = score(replace(refereed(*marks, mark(10, "delivered")), base=None, imu=None)).metrics
        return found["stability"], found["collision_safety"]

    assert metrics() == (None, None)
    assert metrics(mark(9, "no_fall"), mark(9, "no_collision")) == (1, 1)
    assert metrics(mark(9, "collision")) == (None, None)


def test_referee_does_not_overrule_a_whole_record():
    marks = [mark(2, "fell"), mark(3, "collision", impulse_n_s=500), mark(5, "grasped"), mark(6, "delivered")]
    assert score(syn.idle(marks=marks)) == score(syn.idle())


def test_referee_cannot_erase_a_sensed_collision():
    recorded = syn.episode(collision_n=pushing(100, 1, 2), marks=[mark(9, "no_collision")])
    result = score(replace(recorded, contacts=syn.without(recorded.contacts, 2.5, 3.5)))
    assert result.measures.collision_impulse_n_s == approx(100)


def test_referee_takes_over_when_the_bottle_is_lost_from_sight():
    recorded = syn.episode(marks=[mark(11, "delivered")])
    result = score(replace(recorded, bottles={0: syn.without(recorded.bottles[0], 8, 99)}))
    assert (result.outcome, result.measures.duration_s) == ("delivered", 11)


def test_referee_marks_the_return():
    setup = syn.setup(scene=syn.scene(robot_near_start=True))
    result = score(replace(refereed(mark(10, "delivered"), mark(12, "returned"), setup=setup), base=None))
    assert (result.outcome, result.measures.return_s) == ("delivered", 2)


def test_crash_just_after_setting_the_bottle_down_counts():
    result = score(syn.stopped_at(syn.episode(collision_n=pushing(20_000, 10.9, 11)), 10.92))
    assert (result.outcome, result.score) == ("crashed", approx(0.1))
    assert score(syn.stopped_at(syn.episode(), 10.92)).outcome == "unjudged"
