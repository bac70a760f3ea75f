"""Undo, voids and the closing ruling."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import synthetic as syn
from dogbench.episode.ruling import OUTCOMES, Ruling, amendments, retraction, standing
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.marks import MARKS
from refereed import real, ruled, unsensed, with_setup
from synthetic import mark


def scene(bottles=1, **conditions):
    basic = syn.scene()
    delivery = basic.deliveries[0].model_dump()
    second = basic.bottles[0].model_dump() | {"position": (0.2, *basic.bottles[0].position[1:])}
    deliveries = [delivery, delivery | {"bottle": "second"}][:bottles]
    return syn.scene({"second": second} if bottles > 1 else {}, deliveries, **conditions)


@pytest.mark.parametrize(
    ("marks", "limit_s", "outcome", "total"),
    [
        ([], 60, "stopped", 0),
        ([], 12, "timeout", 0),
        ([mark(3, "fell")], 60, "fell", 0),
        ([mark(3, "grasped")], 60, "stopped", 0.1),
        ([mark(3, "grasped"), mark(4, "dropped")], 60, "dropped", 0.1),
        ([mark(3, "crashed")], 60, "crashed", 0),
    ],
)
def test_word_that_nothing_was_delivered_makes_the_trial_count(marks, limit_s, outcome, total):
    result = score(unsensed(*marks, mark(11, "not_delivered"), setup=real(scene=scene(max_time_seconds=limit_s))))
    assert (result.outcome, result.score) == (outcome, total)


def test_unbroken_poses_overrule_the_word_that_nothing_was_delivered():
    assert score(syn.episode(marks=[mark(0, "not_delivered")])) == score(syn.episode())


def test_retracted_mark_leaves_only_a_note():
    wrong, right = mark(4, "delivered"), [mark(3, "grasped"), mark(9, "delivered")]
    result, plain = score(unsensed(wrong, retraction(wrong), *right)), score(unsensed(*right))
    assert result == replace(plain, notes=("the referee took back the mark delivered at 4.00 s", *plain.notes))


def test_retraction_takes_back_one_mark_and_only_its_like():
    hit, harder, other = mark(1, "collision", impulse_n_s=5), mark(1, "collision", impulse_n_s=9), mark(1, "fell")
    assert standing([harder, other, hit, hit, retraction(hit)]) == [harder, other, hit]


def test_start_and_stop_cannot_be_taken_back():
    with pytest.raises(InputError, match="'stop' is neither"):
        retraction(mark(13, "stop"))
    assert score(unsensed(mark(9, "delivered"), mark(13, "retract", detail="stop"))).measures.duration_s == 9
    assert standing([mark(13, "stop"), mark(13, "retract", detail="stop")]) == [mark(13, "stop")]


def test_void_excludes_even_a_confirmed_delivery_until_it_is_retracted():
    void = mark(0, "void", detail="有人碰了瓶子")
    result = score(syn.episode(marks=[void]))
    assert (result.outcome, result.score) == ("harness_error", None)
    assert "(有人碰了瓶子); it would have been delivered" in result.reason
    assert score(syn.episode(marks=[void, retraction(void)])).score == score(syn.episode()).score


def test_void_holds_where_the_frames_disagree():
    result = score(syn.episode(bottle=syn.still((9, 9, 0.9)), marks=[mark(0, "void", detail="wrong table")]))
    assert (result.outcome, "the frames disagree" in result.reason) == ("harness_error", True)


def test_closed_changes_nothing():
    assert score(syn.episode(marks=[mark(syn.END_S, "closed")])) == score(syn.episode())


@st.composite
def trials(draw):
    """Live marks of any kind but a crash, and a ruling on everything, in a trial that may run to its time limit."""
    bottles, homeward, timed_out = draw(st.integers(1, 2)), draw(st.booleans()), draw(st.booleans())
    kinds = st.sampled_from([kind for kind in MARKS if kind != "crashed"])
    times_s = draw(st.lists(st.integers(1, 1200).map(lambda n: n / 100), max_size=10, unique=True))
    marks = [mark(t, draw(kinds), bottle=draw(st.integers(0, bottles - 1))) for t in sorted(times_s)]
    undone = [retraction(one) for one in marks if draw(st.integers(0, 4)) == 0]
    setup = real(scene=scene(bottles, robot_near_start=homeward, max_time_seconds=12.9 if timed_out else 60))
    ruling = st.builds(
        Ruling,
        outcomes=st.tuples(*[st.sampled_from(["delivered", *OUTCOMES])] * bottles),
        collisions_n_s=st.lists(st.sampled_from([0.0, 7.0, 20.0, 45.0]), max_size=4).map(tuple),
        falls=st.integers(0, 4),
        returned=st.booleans() if homeward else st.none(),
    )
    return unsensed(*marks, *undone, setup=setup), draw(ruling), draw(ruling), timed_out


@settings(max_examples=400)
@given(trials())
def test_trial_scores_as_ruled_whatever_was_marked_or_ruled_before(trial):
    episode, first, second, timed_out = trial
    for ruling in (first, second):
        assert all(0 <= event.t_ns < syn.ns(13) for event in amendments(ruling, episode.events))
        episode = ruled(episode, ruling)
        assert amendments(ruling, episode.events) == []

        result, outcomes, hits = score(episode), ruling.outcomes, ruling.collisions_n_s
        placed = outcomes.count("delivered")
        done = placed == len(outcomes) and ruling.returned is not False
        failure = "dropped" if "dropped" in outcomes else "timeout" if timed_out else "stopped"
        assert result.outcome in (["delivered"] if done else [failure, "fell"] if ruling.falls else [failure])
        assert result.metrics["task_complete"] == (1 if done else min(placed, len(outcomes) - 1) / len(outcomes))
        assert result.metrics["grasp_success"] == 1 - outcomes.count("never_grasped") / len(outcomes)
        assert result.measures.falls == ruling.falls
        assert result.measures.collision_impulse_n_s == (sum(hits) if all(hits) else None)


@settings(max_examples=200)
@given(trials(), st.sampled_from([{"falls": 5}, {"collisions_n_s": (150.0, 90.0)}]))
def test_fatal_mishaps_count_as_a_failure_whatever_else_was_ruled(trial, fatal):
    episode, first, second, _ = trial
    ruling = replace(second, **fatal)
    episode = ruled(ruled(episode, first), ruling)
    assert score(episode).outcome in ("crashed", "fell")
    assert amendments(ruling, episode.events) == []


@pytest.mark.parametrize("marks", [[], [mark(9, "delivered")], [mark(3, "grasped"), mark(9, "delivered")]])
def test_crash_ruled_later_leaves_the_grasp_its_credit(marks):
    result = score(ruled(ruled(unsensed(*marks), Ruling(("delivered",))), Ruling(collisions_n_s=(300.0,))))
    assert (result.outcome, result.score) == ("crashed", 0.1)


def test_live_marks_that_agree_keep_their_times():
    episode = unsensed(mark(2, "collision"), mark(3, "grasped"), mark(4, "fell"), mark(9, "delivered"))
    result = score(after := ruled(episode, Ruling(("delivered",), (30.0, 5.0), 1)))
    assert [(event.kind, event.time_s) for event in result.events] == [("grasped", 3), ("fell", 4), ("delivered", 9)]
    assert mark(2, "collision", impulse_n_s=30) in standing(after.events)
    assert result.measures.collision_impulse_n_s == 35


def test_empty_ruling_adds_nothing():
    assert amendments(Ruling(), unsensed(mark(2, "collision"), mark(9, "delivered")).events) == []


def test_delivery_first_reported_at_closing_took_the_whole_trial():
    assert score(ruled(unsensed(), Ruling(("delivered",)))).measures.duration_s == 13 - 1e-9


@pytest.mark.parametrize(
    ("marks", "end_s", "cause", "outcome"),
    [
        ([], 10.2, "stopped", "delivered"),
        ([], 13, "timeout", "delivered"),
        ([], 13, "stopped", "timeout"),
        ([mark(10.1, "delivered")], 10.2, "timeout", "timeout"),
    ],
)
def test_ruling_does_not_lift_the_time_limit(marks, end_s, cause, outcome):
    episode = unsensed(*marks, setup=real(scene=scene(max_time_seconds=10)), end_s=end_s, cause=cause)
    result = score(ruled(episode, Ruling(("delivered",))))
    assert (result.outcome, result.measures.duration_s) == (outcome, 10)


@pytest.mark.parametrize(("hits", "safety"), [((), 1), ((20.0, 20.0), 0.8)])
def test_ruling_on_collisions_is_not_cut_off_by_a_sensed_delivery(hits, safety):
    result = score(ruled(with_setup(syn.episode(evidence="poses")), Ruling(collisions_n_s=hits)))
    assert (result.outcome, result.metrics["collision_safety"]) == ("delivered", approx(safety))


def test_unbroken_contacts_overrule_a_crash_ruled_before_their_first_message():
    episode = with_setup(syn.each_series(syn.episode(), lambda series: series.rows(slice(1, None))))
    assert score(ruled(episode, Ruling(collisions_n_s=(500.0,)))) == score(episode)


def test_new_reason_replaces_a_void_and_the_same_adds_nothing():
    episode = ruled(ruled(unsensed(), Ruling(void="battery")), Ruling(void="cable"))
    assert [event.detail for event in standing(episode.events) if event.kind == "void"] == ["cable"]
    assert amendments(Ruling(void="cable"), episode.events) == []


@pytest.mark.parametrize(
    ("ruling", "words"),
    [
        (Ruling(("deliverd",)), "did you mean 'delivered'"),
        (Ruling(("delivered", "dropped")), "the scene has 1, got 2"),
        (Ruling(collisions_n_s=(-1.0,)), "from 0, got -1"),
        (Ruling(collisions_n_s=(math.nan,)), "got nan"),
        (Ruling(collisions_n_s=(math.inf,)), "got inf"),
        (Ruling(falls=-1), "falls must be from 0"),
        (Ruling(falls=10**9), "falls must be from 0"),
        (Ruling(returned=True), "does not ask the robot to return"),
        (Ruling(void=" "), "needs a reason"),
    ],
)
def test_bad_ruling_is_refused(ruling, words):
    with pytest.raises(InputError, match=words):
        amendments(ruling, unsensed().events)


def test_trial_that_has_not_stopped_cannot_be_ruled_on():
    with pytest.raises(InputError, match="a stop event"):
        amendments(Ruling(falls=0), unsensed().events[:1])
