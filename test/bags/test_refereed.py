"""Bags whose events were recorded out of the order of their stamps."""

from dataclasses import replace

import pytest

from dogbench.bags.export import export
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode
from dogbench.bags.tape import Tape
from dogbench.episode.ruling import Ruling, retraction
from dogbench.scoring.score import score
from dogbench.task.marks import Mark
from refereed import live, messages, write

SLIP, AT_THE_STOP = live(2, "delivered"), live(12, "delivered")
TRIALS = {
    "silent": ([], Ruling(("never_grasped",), (), 0), "stopped", 0),
    "undone": ([SLIP, retraction(SLIP), live(3, "collision")], Ruling(("delivered",), (9.0,) * 3), "delivered", 27),
    "reversed": ([live(4, "grasped"), live(9, "delivered")], Ruling(("dropped",), ()), "dropped", 0),
    "marked at the stop": ([AT_THE_STOP], Ruling(("grasped",), ()), "stopped", 0),
    "voided": ([live(9, "delivered")], Ruling(void="cable"), "harness_error", None),
}


@pytest.mark.parametrize("trial", TRIALS)
def test_bag_tape_and_copy_for_replay_score_alike(tmp_path, trial):
    marks, ruling, outcome, impulse_n_s = TRIALS[trial]
    recorded, tape = messages(*marks, ruling=ruling), Tape()
    for role, _, data in recorded:
        tape.add(role, data)
    episode = read_episode(write(tmp_path / "bag", recorded))
    export(episode, tmp_path / "copy", 10**9)
    result = score(episode)
    assert (result.outcome, result.measures.collision_impulse_n_s) == (outcome, impulse_n_s)
    assert score(read_episode(tmp_path / "copy")) == result
    # Only the bag knows of topics that were recorded and silent.
    from_tape = score(tape.episode())
    assert replace(from_tape, notes=result.notes) == result
    assert set(from_tape.notes) <= set(result.notes)


def test_cutting_by_hand_neither_loses_a_void_nor_revives_one(tmp_path):
    void, window = live(0, "void", detail="cable"), Overrides(start_s=2)
    voided = write(tmp_path / "voided", messages(void, live(9, "delivered")))
    restored = write(tmp_path / "restored", messages(void, retraction(void), live(9, "delivered")))
    assert [score(read_episode(bag, window)).outcome for bag in (voided, restored)] == ["harness_error", "delivered"]


def test_marks_file_says_not_delivered_without_a_time(tmp_path):
    bag = write(tmp_path / "bag", messages())
    assert score(read_episode(bag)).outcome == "unjudged"
    result = score(read_episode(bag, Overrides(marks=[Mark(kind="not delivered")])))
    assert (result.outcome, result.score) == ("stopped", 0)
