"""Scoring on ramps, stairs and platforms."""

import numpy as np
import pytest
from pytest import approx

import synthetic as syn
from dogbench.scoring.score import score
from dogbench.task.terrain import Terrain
from task.layouts import bottle, ground, raised, table

# Along y = 0 from x = 4 to 8, up to a platform that ends at x = 12.
WAYS_UP = {"ramp": ground("ramp", 6, 0, 4, 2, 1.2), "stairs": ground("stairs", 6, 0, 4, 2, 1.2, steps=8)}


def hill(kind):
    return syn.setup(scene=syn.scene({"way_up": WAYS_UP[kind], "platform": ground("platform", 10, 0, 4, 2, 1.2)}))


def climbing(xs, height=None):
    """The trunk at that height over the smooth line of the way up."""

    def motion(t):
        x, above = xs(t), height(t) if height else syn.STANDING_M
        return np.column_stack([x, 0 * t, np.interp(x, [4, 8], [0, 1.2]) + above])

    return motion


@pytest.mark.parametrize("kind", WAYS_UP)
@pytest.mark.parametrize("seconds", [2, 5])
def test_going_up_and_down_is_no_fall(kind, seconds):
    xs = syn.through((1, 1.5), (1 + seconds, 10.0), (7, 10.0), (7 + seconds, 1.5))
    assert score(syn.idle(base=climbing(xs), setup=hill(kind), evidence="poses")).measures.falls == 0


@pytest.mark.parametrize("kind", WAYS_UP)
@pytest.mark.parametrize(("stop_x", "at_s"), [(10.0, 6), (6.2, 6), (10.0, 3)], ids=["top", "halfway", "at a run"])
def test_collapse_above_the_floor_is_a_fall(kind, stop_x, at_s):
    base = climbing(syn.through((1, 1.5), (5, stop_x)), syn.through((at_s, 0.55), (at_s + 0.5, 0.15)))
    result = score(syn.idle(base=base, setup=hill(kind), evidence="poses"))
    assert (result.outcome, result.measures.falls) == ("fell", 1)
    assert at_s < result.events[0].time_s < at_s + 0.5


@pytest.mark.parametrize("evidence", syn.EVIDENCE)
@pytest.mark.parametrize(
    ("under", "tilt_deg"),
    [
        (ground("platform", 1.5, 2.5, 1.6, 2, 0.3), 0),
        (ground("platform", 1.5, 2.5, 1.6, 2, 0.3), 90),
        (ground("ramp", 1.5, 2.5, 1.6, 2, 0.4), 90),
        (ground("platform", 1.5, 2.55, 1.6, 1, 0.1), 90),
    ],
    ids=["upright", "lying", "on a ramp", "over an edge"],
)
def test_bottle_dropped_on_raised_ground_is_on_the_floor(under, tilt_deg, evidence):
    scene = syn.scene({"under": under})
    landed = (1.5, 2, Terrain(scene).height_m(1.5 + 2.08j) + (0.05 if tilt_deg else 0.1))
    story = {
        "bottle": syn.through(*syn.LIFT, (7.5, (1.5, 2, 1.0)), (7.9, landed)),
        "bottle_tilt_deg": syn.through((7.5, 0.0), (7.9, float(tilt_deg))),
        "grip": syn.during((syn.GRIP_S, 7.5)),
    }
    result = score(syn.episode(**story, setup=syn.setup(scene=scene), evidence=evidence))
    assert result.outcome == "dropped" and "is on the floor" in result.reason


def test_delivery_on_a_platform_scores_as_on_the_floor():
    objects = {
        "platform": ground("platform", 1.5, 1, 12, 12, 2),
        "water_source": raised(table(0, 2), 2),
        "water_bottle": bottle(0, 2, top=2.8),
        "delivery_destination": raised(table(3, 2), 2),
    }

    def lifted(keys):
        return lambda t: syn.through(*keys)(t) + np.array([0, 0, 2])

    upstairs = score(
        syn.episode(base=lifted(syn.WALK), bottle=lifted(syn.CARRY), setup=syn.setup(scene=syn.scene(objects)))
    )
    assert upstairs.outcome == "delivered" and upstairs.metrics == approx(score(syn.episode()).metrics)
