"""Several episodes in a bag, cutting one by hand, and a referee's marks."""

from dataclasses import replace
from functools import cache

import pytest

import foreign
import synthetic
from dogbench.bags.reading import read_episode, read_episodes
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.task.marks import load_marks
from foreign import OURS, delivery, figures, in_scene, like, only, ours, says, scored, story, write_mcap
from synthetic import mark, ns

IDLE = synthetic.idle(evidence="gripper", cause=None, rate_hz=foreign.RATE_HZ)
STOPPED = replace(IDLE, events=(mark(0, "start"), mark(13, "stop", cause="stopped")))


@cache
def session():
    """A delivery from 0 s, an idle robot from 20 s and another delivery from 40 s."""
    later = [synthetic.shifted(episode, ns(at_s)) for episode, at_s in ((IDLE, 20), (story(), 40))]
    return foreign.merged(delivery(), *map(foreign.recorded, later))


def limits(*times_s):
    return [mark(t, "stop", cause="stopped") if n % 2 else mark(t, "start") for n, t in enumerate(times_s)]


@pytest.fixture
def bag(tmp_path):
    return lambda messages, *events: write_mcap(tmp_path / "a.mcap", foreign.merged(messages, foreign.events(*events)))


@pytest.fixture
def marks(tmp_path):
    def loaded(*lines):
        (tmp_path / "marks.yaml").write_text("marks:\n" + "".join(f"  - {{{line}}}\n" for line in lines))
        return load_marks(tmp_path / "marks.yaml")

    return loaded


def all_of(path, **overrides):
    return [(one.start_s, figures(score(one.episode))) for one in read_episodes(path, in_scene(**overrides))]


def test_starts_and_stops_divide_a_bag(bag):
    assert all_of(bag(session(), *limits(0, 13, 20, 33, 40, 53))) == [(0, like()), (20, like(STOPPED)), (40, like())]


def test_marked_starts_and_stops_divide_a_bag(bag, marks):
    given = marks(*(f"kind: {event.kind}, time_s: {event.t_ns / 1e9}" for event in limits(0, 13, 20, 33, 40)))
    assert all_of(bag(session()), marks=given) == [(0, like()), (20, like(STOPPED)), (40, like())]


def test_episode_that_has_no_stop_broke_off_and_spares_the_next(bag):
    found = all_of(bag(session(), mark(20, "start"), *limits(40, 53)))
    assert [result["outcome"] for _, result in found] == ["harness_error", "delivered"]


def test_mark_that_is_published_late_begins_no_episode(tmp_path):
    events = foreign.events(mark(0, "start"), mark(9, "stand_up"), mark(8, "no_collision"), limits(0, 13)[1])
    assert [start_s for start_s, _ in all_of(write_mcap(tmp_path / "a.mcap", [*delivery(), *events]))] == [0]


@pytest.mark.parametrize("stored", ["one file", "split", "sqlite3"])
def test_our_bags_joined_each_with_its_clock_anew_score_as_apart(tmp_path, stored):
    if stored == "split":
        path = foreign.write_split(tmp_path / "bag", [ours()] * 3)
    else:
        path = (write_mcap if stored == "one file" else foreign.write_rosbag2)(tmp_path / "bag", ours() * 3)
    assert [score(one.episode) for one in read_episodes(path)] == [score(read_episode(OURS))] * 3


def test_our_killed_recording_joined_to_a_whole_one_spares_it(tmp_path):
    first, second = (score(one.episode) for one in read_episodes(write_mcap(tmp_path / "a", ours()[:900] + ours())))
    assert (first.outcome, second) == ("harness_error", score(read_episode(OURS)))


@pytest.mark.parametrize("events", [(), limits(0, 13, 20, 33, 40, 53)])
@pytest.mark.parametrize(
    ("window", "episode"),
    [({"end_s": 13}, None), ({"start_s": 20, "end_s": 33}, STOPPED), ({"start_s": 40, "end_s": 999}, None)],
)
def test_start_and_end_cut_one_episode(bag, events, window, episode):
    result = scored(bag(session(), *events), **window)
    assert figures(result) == like(episode)
    assert says(result, "cut by hand")


def test_unix_time_cuts_too(bag):
    assert figures(scored(bag(session()), start_s=foreign.WALL_NS / 1e9 + 40)) == like()


def test_our_episode_cut_before_its_delivery_is_stopped():
    result = scored(OURS, end_s=3)
    assert (result.outcome, result.measures.duration_s) == ("stopped", 3)
    assert not says(result, "lost")


@pytest.mark.parametrize(
    ("window", "words"),
    [
        ({"start_s": 14}, "--start 14 s is outside the bag, which runs from 0 to 13.00 s"),
        ({"start_s": -1}, "outside the bag"),
        ({"start_s": float("nan")}, "outside the bag"),
        ({"end_s": float("inf")}, "outside the bag"),
        ({"start_s": 5, "end_s": 5}, "--start must come before the end"),
    ],
)
def test_window_that_holds_nothing_is_refused(bag, window, words):
    with pytest.raises(InputError, match=words):
        scored(bag(delivery()), **window)


def test_referee_alone_can_witness_a_delivery(bag, marks):
    given = marks("kind: grasped, time_s: 5", "kind: delivered, time_s: 10", "kind: no_collision")
    result = scored(bag(only(delivery(), "/odom")), marks=given)
    assert (result.outcome, result.measures.duration_s, result.metrics["collision_safety"]) == ("delivered", 10, 1)
    assert "referee" in result.reason


def test_mark_belongs_to_the_episode_that_it_lies_in(bag, marks):
    given = marks("kind: no_collision", "kind: collision, time_s: 45, impulse_n_s: 30")
    found = all_of(bag(session(), *limits(0, 13, 20, 33, 40, 53)), marks=given)
    assert [result["collision_impulse_n_s"] for _, result in found] == [0, 0, 30]


@pytest.mark.parametrize(("text", "time_s"), [("83.5", 83.5), ("1:23.5", 83.5), ("01:01:23", 3683), ("010", 10)])
def test_time_may_be_read_off_a_video(marks, text, time_s):
    assert marks(f"kind: fell, time_s: {text}")[0].time_s == time_s


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["kind: deliverd, time_s: 1"], r"marks\[0\].kind: .*did you mean 'delivered'"),
        (["kind: fell"], r"marks\[0\].time_s: missing"),
        (["kind: fell, time: 1"], "did you mean 'time_s'"),
        (["kind: fell, time_s: 1:75"], "time_s: should be a plain number"),
        (["kind: fell, time_s: 99"], "the mark fell at 99 s is outside the bag"),
        (["kind: delivered, time_s: 1, bottle: 2"], "bottle 2, and the scene has 1"),
        (["kind: start, time_s: 1", "kind: start, time_s: 2"], "two start marks in a row"),
        (["kind: start, time_s: 5", "kind: fell, time_s: 2"], "lies in no episode"),
    ],
)
def test_wrong_mark_is_named(bag, marks, lines, words):
    with pytest.raises(InputError, match=words):
        scored(bag(delivery()), marks=marks(*lines))


def test_marked_start_is_refused_where_the_bag_has_its_own(marks):
    with pytest.raises(InputError, match="start and stop events of its own"):
        scored(OURS, marks=marks("kind: start, time_s: 1"))
