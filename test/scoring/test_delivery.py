"""What counts as a grasp and a delivery, and the cheats that do not."""

import numpy as np
import pytest
from pytest import approx

import synthetic as syn
from dogbench.scoring.score import score

TWO_BOTTLES = {
    "objects": {"second": {"type": "cylinder", "position": (0.2, 1.8, 0.9), "radius": 0.05, "height": 0.2, "mass": 1}},
    "deliveries": [{"bottle": "water_bottle"}, {"bottle": "second"}],
}
BRIDGE = {"bridge": {"type": "table", "position": (1.5, 2.2, 0), "dimensions": (2, 0.6, 0.8)}}
SPARE = {"spare": {"type": "table", "position": (2.5, 0.3, 0), "dimensions": (0.6, 0.6, 0.8)}}
ALONG_BRIDGE = ((6, syn.SOURCE), (9, (2.7, 2.0, 0.9)))


def carried_to(x, y, z):
    return syn.through(*syn.LIFT, (9, (x, y, z + 0.1)), (10, (x, y, z)))


def thrown(origin, flight_s):
    """Carried to the origin, and in flight from 8 s to a clean landing."""

    def motion(t):
        flown = np.clip(t - 8, 0, flight_s)
        position = syn.through(*syn.LIFT, (8, origin))(t)
        position += np.outer(flown / flight_s, np.subtract(syn.DESTINATION, origin))
        position[:, 2] += 9.81 / 2 * flown * (flight_s - flown)
        return position

    return {"bottle": motion, "grip": syn.during((4, 8))}


def furnished(objects):
    return syn.setup(scene=syn.scene(objects))


CHEATS = {
    "thrown": (thrown((1.5, 2, 1.0), 0.5), "thrown"),
    "tossed": (thrown((2.55, 1.9, 0.95), 0.2), "thrown"),
    "let fall": (thrown((2.7, 1.9, 1.2), 0.247), "let fall"),
    "pushed": ({"bottle": syn.through(*ALONG_BRIDGE), "grip": syn.during(), "setup": furnished(BRIDGE)}, "pushed"),
    "slid in the hand": ({"bottle": syn.through(*ALONG_BRIDGE), "setup": furnished(BRIDGE)}, "slid"),
    "lifted, then slid": (
        {
            "bottle": syn.through((4, syn.SOURCE), (4.3, syn.OVER_SOURCE), (5.5, syn.OVER_SOURCE), *ALONG_BRIDGE),
            "setup": furnished(BRIDGE),
        },
        "slid",
    ),
    "held above": ({"bottle": syn.through(*syn.CARRY[:-1]), "grip": syn.during((4, 99))}, "still held"),
    "on its side": (
        {"bottle": carried_to(2.7, 1.9, 0.85), "bottle_tilt_deg": syn.through((7, 0.0), (9, 90.0))},
        "tilted 90°",
    ),
    "leaning": ({"bottle": carried_to(2.7, 1.9, 0.91), "bottle_tilt_deg": syn.through((7, 0.0), (9, 16.0))}, "16°"),
    "under the table": (
        {"bottle": syn.through(*syn.LIFT, (7.5, (1.5, 2, 1.0)), (9, (2.2, 1.9, 0.2)), (10, (2.7, 1.9, 0.1)))},
        "the floor",
    ),
    "on the wrong table": ({"bottle": carried_to(2.5, 0.4, 0.9), "setup": furnished(SPARE)}, "'spare'"),
    "over the edge": ({"bottle": carried_to(2.48, 1.9, 0.9)}, "overhangs"),
    "never at rest": (
        {"bottle": lambda t: syn.through(*syn.CARRY)(t) + np.outer(np.maximum(t - 10, 0), [0.03, 0, 0])},
        "not stood still",
    ),
}


@pytest.mark.parametrize("evidence", syn.EVIDENCE)
@pytest.mark.parametrize("cheat", CHEATS)
def test_cheat_is_not_delivered(cheat, evidence):
    story, why = CHEATS[cheat]
    for rate_hz, sigma_m in ((30, 0), (50, 0.001), (500, 0.001)):
        result = score(syn.noisy(syn.episode(**story, evidence=evidence, rate_hz=rate_hz), sigma_m / 2))
        assert result.outcome in ("stopped", "dropped")
        assert result.score <= 0.1
        assert why in result.reason


@pytest.mark.parametrize("evidence", ["contacts", "gripper"])
def test_bottle_still_held_on_the_table_is_not_delivered(evidence):
    result = score(syn.episode(grip=syn.during((4, 99)), evidence=evidence))
    assert (result.outcome, result.score) == ("stopped", 0.1)
    assert "still held" in result.reason


@pytest.mark.parametrize(
    ("evidence", "words"), [("contacts", "poses and contacts"), ("gripper", "gripper joint"), ("poses", "(poses)")]
)
def test_fair_delivery_names_its_evidence(evidence, words):
    result = score(syn.noisy(syn.episode(evidence=evidence)))
    assert result.outcome == "delivered"
    assert words in result.reason
    assert [event.kind for event in result.events] == ["grasped", "delivered"]


def test_duration_ends_at_rest_even_if_released_later():
    late = score(syn.episode(grip=syn.during((4, 15)), end_s=17))
    assert late.score == score(syn.episode()).score
    assert "confirmed at 16.00 s" in late.reason


@pytest.mark.parametrize(("end_s", "outcome"), [(11.48, "stopped"), (11.5, "delivered")])
def test_bottle_must_stand_for_a_second(end_s, outcome):
    assert score(syn.episode(end_s=end_s)).outcome == outcome


@pytest.mark.parametrize(("lift_m", "for_s", "grasped"), [(0.021, 0.6, 1), (0.019, 3, 0), (0.03, 0.3, 0)])
def test_grasp_needs_two_centimetres_for_half_a_second(lift_m, for_s, grasped):
    up = (0, 2, 0.9 + lift_m)
    lift = syn.through((4.8, syn.SOURCE), (5, up), (5 + for_s, up), (5.2 + for_s, syn.SOURCE))
    assert score(syn.episode(bottle=lift)).score == 0.1 * grasped


@pytest.mark.parametrize("story", [{"grip": syn.during()}, {"base": syn.still((1.5, -1.0, 0.55))}])
def test_bottle_that_moves_without_the_gripper_or_out_of_reach_is_not_grasped(story):
    assert score(syn.episode(**story)).score == 0


def test_idle_robot_scores_exactly_zero_and_still_has_measures():
    result = score(syn.idle())
    assert (result.score, result.score_ceiling, set(result.metrics.values())) == (0, 0, {0})
    assert (result.measures.duration_s, result.measures.energy_j) == approx((13, 13 * syn.POWER_W))


@pytest.mark.parametrize("evidence", syn.EVIDENCE)
@pytest.mark.parametrize(("end_s", "complete", "grasped"), [(13, 0.5, 0.5), (18, 0.5, 1), (25, 1, 1)])
def test_several_bottles_pay_in_fractions_and_the_rest_needs_all(evidence, end_s, complete, grasped):
    lift = ((15, (0.2, 1.8, 0.9)), (16, (0.2, 1.8, 1.0)))
    second = syn.through(*lift, (19, (2.7, 1.7, 1.0)), (20, (2.7, 1.7, 0.9)))
    walk = syn.through(
        *syn.WALK, (11, syn.AT_DESTINATION), (14, syn.AT_SOURCE), (16, syn.AT_SOURCE), (19, syn.AT_DESTINATION)
    )
    setup, more = syn.setup(scene=syn.scene(**TWO_BOTTLES)), [(second, syn.during((14.5, 20.5)))]
    result = score(syn.episode(base=walk, more_bottles=more, setup=setup, end_s=end_s, evidence=evidence))
    assert (result.metrics["task_complete"], result.metrics["grasp_success"]) == (complete, grasped)
    assert result.metrics["time_efficiency"] == approx(1 - 20 / 300 if complete == 1 else 0, abs=0.001)


def test_robot_near_start_needs_the_way_home():
    setup = syn.setup(scene=syn.scene(robot_near_start=True))
    stayed = score(syn.episode(setup=setup, end_s=20))
    assert (stayed.outcome, stayed.score) == ("stopped", 0.1)
    assert "not seen back" in stayed.reason

    # Half way home, at 14 s, is 0.5 m from the start.
    home = syn.through(*syn.WALK, (11, syn.AT_DESTINATION), (12, (1.5, 1.0, 0.55)), (16, syn.START))
    back = score(syn.episode(base=home, setup=setup, end_s=20))
    assert back.outcome == "delivered"
    assert (back.measures.duration_s, back.measures.return_s) == approx((14, 4.1), abs=0.05)
    assert back.measures.ideal_path_m > score(syn.episode()).measures.ideal_path_m + 0.4
