import pytest

import offline_rig as rig
from dogbench.episode.episode import Event
from dogbench.episode.ruling import Ruling
from dogbench.errors import InputError
from dogbench.rig import questions
from dogbench.rig.gate import Stop
from dogbench.rig.keys import keys_of
from dogbench.rig.trial import Trial
from dogbench.task.scene import load_scene

SECOND = 10**9


def answered(*answers):
    dialogue = questions.ruling(load_scene("lab"), ["collision"])
    next(dialogue)
    with pytest.raises(StopIteration) as done:
        for answer in answers:
            dialogue.send(answer)
    return done.value.value


def test_outcome_collisions_and_falls_are_all_asked_for():
    assert answered("d", "0", "0", "y") == Ruling(("delivered",), (), 0)
    assert answered("x", "2", "hard", "-1", "nan", "2,5", "", "1", "y") == Ruling(("dropped",), (2.5, 0.0), 1)
    assert answered("d", "0", "0", "n", "v", " ", "a cable 松了", "y") == Ruling(void="a cable 松了")


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("\x1b[A", ""),
        ("\x1bOA", ""),
        ("A", "a"),
        ("\u3000", " "),
        ("\r", "\n"),
        ("ay\nay\n", ""),
        ("a pasted line", " "),
    ],
)
def test_stray_input_never_arms(typed, keys):
    assert keys_of(typed, is_text=False) == keys


def test_stop_counts_exactly_the_messages_that_are_let_through():
    trial = Trial(rig.setup_of(0), 10 * SECOND)
    assert all(trial.admits("base", second * SECOND) for second in (9, 10, 11))
    trial.end(Stop("stopped", "enough"), 12 * SECOND)
    trial.end(Stop("harness_error", "too late to be the cause"), 12 * SECOND)
    assert all(trial.admits("base", second * SECOND) for second in (13, 14))
    trial.advance(14 * SECOND)
    stop = trial.outbox[-1]
    assert (stop.t_ns, stop.cause, stop.counts) == (13.5 * SECOND, "stopped", {"base": 3})
    assert [trial.admits("base", second * SECOND) for second in (13, 15)] == [False, True]


def test_undo_is_logged_and_silence_closes_nothing():
    trial = Trial(rig.setup_of(0), 0)
    assert [trial.mark(Event(5, kind)) for kind in ("grasped", "fell", "undo")][-1] == "took back fell"
    assert [event.kind for event in trial.outbox] == ["start", "grasped", "fell", "retract"]
    assert [mark.kind for mark in trial.marks] == ["grasped"]
    for wrong in (Event(6, "stop"), Event(6, "grasped", bottle=1), Event(6, "collision", impulse_n_s=float("nan"))):
        with pytest.raises(InputError):
            trial.mark(wrong)
    trial.end(Stop("judged", ""), SECOND), trial.advance(2 * SECOND)
    for partial in (Ruling(), Ruling(("dropped",)), Ruling(collisions_n_s=())):
        with pytest.raises(InputError, match="silence is not zero"):
            trial.close(partial)
