from dataclasses import replace

import pytest
from pytest import approx

import synthetic as syn
from dogbench.scoring.score import score
from task.layouts import bottle

YS = {"water_bottle": 2.0, "second": 1.7, "third": 2.3}
SETUP = syn.setup(scene=syn.scene({n: bottle(0, y) for n, y in YS.items()}, [{"bottle": name} for name in YS]))


def carried_in(order):
    """One bottle every 12 s, by their numbers from 1. The others stay where they are."""
    stories, walk = [(syn.still((0, y, 0.9)), syn.during()) for y in YS.values()], []
    for turn, number in enumerate(order):
        y, delay_s = list(YS.values())[number - 1], 12 * turn
        motion = syn.through(*((time_s + delay_s, (x, y, z)) for time_s, (x, _, z) in syn.CARRY))
        stories[number - 1] = (motion, syn.during((syn.GRIP_S + delay_s, syn.RELEASE_S + delay_s)))
        walk += [(time_s + delay_s, place) for time_s, place in syn.WALK]
    (first, grip), *more = stories
    return syn.episode(base=syn.through(*walk), bottle=first, grip=grip, more_bottles=more, setup=SETUP, end_s=38)


@pytest.mark.parametrize(
    ("order", "counted"),
    [((1, 2, 3), 3), ((1, 2), 2), ((1,), 1), ((2, 3), 2), ((1, 3, 2), 2), ((2, 1, 3), 2), ((3, 1, 2), 1)],
)
def test_bottle_counts_unless_a_later_one_came_before_it(order, counted):
    result = score(carried_in(order))
    assert result.outcome == ("delivered" if counted == 3 else "stopped")
    assert (result.metrics["task_complete"], result.metrics["grasp_success"]) == approx((counted / 3, len(order) / 3))
    assert counted == 3 or result.score == approx((0.4 * counted + 0.1 * len(order)) / 3)


def test_reason_names_the_bottles_that_changed_places():
    assert "'second' came out of order, after 'third'" in score(carried_in((1, 3, 2))).reason


def test_delivery_that_a_referee_adds_at_the_end_is_in_order():
    marks = [syn.mark(time_s, "delivered", bottle=index) for time_s, index in ((20, 1), (30, 2), (37, 0))]
    recorded = carried_in((1, 2, 3))
    start, stop = recorded.events
    assert score(replace(recorded, bottles={}, events=(start, *marks, stop))).outcome == "delivered"
