import json
from dataclasses import replace

import pytest

import synthetic as syn
from dogbench.bags.bag import open_bag
from dogbench.bags.reading import read_episode
from dogbench.episode.ruling import Ruling
from dogbench.errors import InputError
from dogbench.runs.corrections import correct
from dogbench.runs.series import Series
from dogbench.scoring.score import score
from programs import as_json, dogbench, saved
from refereed import START_NS, live, messages, real, ruled, unsensed, write

SETTINGS = {"scene": "lab", "profile": "go2"}
DELIVERED, VOID = Ruling(("delivered",)), Ruling(void="cable")


def begin(tmp_path, agents=("a",), seeds=range(2), settings=SETTINGS):
    return Series.open(tmp_path / "series", agents, seeds, settings)


def setup_for(trial):
    return real(seed=trial.seed, agent=trial.agent)


def play(series, ruling=DELIVERED, record=True):
    trial = series.next()
    result = score(read_episode(write(trial.bag, messages(ruling=ruling, setup=setup_for(trial)))))
    if record:
        series.record(trial, result)
    return trial, result


def play_out(series):
    """Without bags."""
    trials, result = [], score(ruled(unsensed(), DELIVERED))
    while trial := series.next():
        series.record(trial, replace(result, agent=trial.agent))
        trials.append(trial)
        assert series.last() == trial
    return trials


def order(series):
    return [tuple(pair) for pair in json.loads((series.folder / "series.json").read_bytes())["order"]]


def test_one_agent_makes_an_ordinary_run_folder(tmp_path):
    series = begin(tmp_path, seeds=range(5, 7))
    assert series.last() is None
    trials = [play(series)[0] for _ in range(2)]
    assert [(t.number, t.total, t.seed, t.attempt) for t in trials] == [(1, 2, 5, 1), (2, 2, 6, 1)]
    assert [trial.bag for trial in trials] == [series.folder / f"episode_000{n}" for n in range(2)]
    assert series.next() is None
    assert as_json("score", series.folder, folder=tmp_path) == saved(series.folder)


def test_each_seed_has_every_agent_in_an_order_that_is_drawn_once(tmp_path):
    series = begin(tmp_path, ["a", "b", "c"], range(20))
    drawn = order(series)
    assert [seed for seed, _ in drawn] == sorted([*range(20)] * 3)
    assert len({tuple(agent for _, agent in drawn[n : n + 3]) for n in range(0, 60, 3)}) > 1
    assert drawn != order(begin(tmp_path / "other", ["a", "b", "c"], range(20)))
    assert [(t.seed, t.agent) for t in play_out(begin(tmp_path, ["c", "a", "b"], range(20)))] == drawn


def test_agents_get_safe_readable_folders_of_their_own(tmp_path):
    agents = ["dir/file.py:Class", "other/file.py:Class", "送水狗", "..", "result.json", "长" * 500]
    series = begin(tmp_path, agents, range(1))
    play_out(series)
    names = ["1_file_Class", "2_file_Class", "3_送水狗", "4_agent", "5_result_json", "6_" + "长" * 40, "series.json"]
    assert sorted(path.name for path in series.folder.iterdir()) == names
    assert {agent: [e.result.agent for e in run] for agent, run in series.runs().items()} == {a: [a] for a in agents}


def test_series_of_several_agents_is_never_scored_as_one(tmp_path):
    series = begin(tmp_path, ["a", "b"])
    play(series)
    done = dogbench("score", series.folder, folder=tmp_path)
    assert (done.returncode, done.stdout, "1_a" in done.stderr, "2_b" in done.stderr) == (2, "", True, True)


def test_excluded_trial_is_offered_three_times_and_every_attempt_stays(tmp_path):
    series = begin(tmp_path)
    trials = [play(series, ruling)[0] for ruling in (VOID, Ruling(falls=0), VOID, DELIVERED)]
    assert [(trial.seed, trial.attempt) for trial in trials] == [(0, 1), (0, 2), (0, 3), (1, 1)]
    outcomes = ["harness_error", "unjudged", "harness_error", "delivered"]
    assert ([entry.result.outcome for entry in series.runs()["a"]], series.next()) == (outcomes, None)


def test_trial_voided_by_another_process_stays_void_and_is_offered_again(tmp_path):
    series = begin(tmp_path)
    (first, _), (second, result) = play(series), play(series, record=False)
    assert dogbench("correct", first.bag, "--void", "--reason", "cable", folder=tmp_path).returncode == 0
    series.record(second, result)
    assert [entry.result.outcome for entry in series.runs()["a"]] == ["harness_error", "delivered"]
    assert series.next() == replace(first, attempt=2, bag=series.folder / "episode_0002")


def test_correction_between_scoring_and_recording_is_kept(tmp_path):
    series = begin(tmp_path)
    trial, stale = play(series, record=False)
    corrected = correct(trial.bag, VOID, "cable")
    series.record(trial, stale)
    assert [entry.result for entry in series.runs()["a"]] == [corrected]


def test_more_seeds_extend_a_series(tmp_path):
    series = begin(tmp_path, ["a", "b"])
    play_out(series)
    before, trials = order(series), play_out(begin(tmp_path, ["a", "b"], range(3)))
    assert [(trial.number, trial.total, trial.seed) for trial in trials] == [(5, 6, 2), (6, 6, 2)]
    assert order(series)[:4] == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"agents": ["a", "b"]}, "agents ['a'], not ['a', 'b']"),
        ({"seeds": range(1)}, "seeds 0 to 1, not 0 to 0"),
        ({"seeds": range(1, 5)}, "seeds 0 to 1, not 1 to 4"),
        ({"settings": SETTINGS | {"scene": "basic"}, "seeds": range(9)}, "scene 'lab', not 'basic'"),
        ({"settings": {"scene": "lab"}}, "profile 'go2', not unset"),
        ({"agents": ["a", "a"]}, "named twice"),
        ({"agents": []}, "at least one agent"),
        ({"seeds": range(0)}, "from 1 to"),
    ],
)
def test_other_series_is_refused_by_what_differs(tmp_path, change, words):
    stored = (path := begin(tmp_path).folder / "series.json").read_bytes()
    with pytest.raises(InputError) as refusal:
        begin(tmp_path, **change)
    assert words in str(refusal.value) and path.read_bytes() == stored


def test_folder_with_something_else_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        Series.open(tmp_path, ["a"], range(1), {})
    with pytest.raises(InputError, match="holds no series"):
        Series.load(tmp_path)


def test_series_with_no_folder_gets_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (Series.open(None, ["a", "b"], range(1), {}).folder for _ in range(2))
    assert first != second and first.parent.name == second.parent.name == "bags"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:40], "not a dogbench series"),
        (lambda text: "[]", "not a dogbench series"),
        (lambda text: text.replace('"a"', '"b"', 1), "each agent once"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade"),
    ],
)
def test_damaged_series_file_is_named(tmp_path, change, words):
    path = begin(tmp_path).folder / "series.json"
    path.write_text(change(path.read_text()))
    with pytest.raises(InputError, match=words):
        begin(tmp_path)


def test_cut_off_bag_is_closed_with_its_own_setup_and_topics_and_its_trial_offered_again(tmp_path):
    series = begin(tmp_path, ["a", "b"], range(7, 9))
    trial = series.next()
    recorded = messages(live(2, "grasped"), setup=setup_for(trial))
    write(trial.bag, [message for message in recorded if message[1] < START_NS + syn.ns(6)], killed=True)
    cut_off = next(trial.bag.glob("*.mcap")).read_bytes()
    assert series.next().bag != trial.bag
    for _ in range(2):
        Series.load(series.folder).recover("harness_error", "power cut")
    (entry,) = series.runs()[trial.agent]
    assert entry.result == score(read_episode(trial.bag))
    assert (entry.result.outcome, entry.result.reason) == ("harness_error", "at 5.99 s: power cut")
    assert (series.last(), series.next().seed, series.next().attempt) == (trial, 7, 2)
    assert next(trial.bag.glob("*.mcap.cut")).read_bytes() == cut_off
    with open_bag(trial.bag) as bag:
        assert {"/dog/truth/odom", "/dog/episode/events"} <= {topic.name for topic in bag.topics}
        assert not bag.problems


@pytest.mark.parametrize("killed", [True, False])
@pytest.mark.parametrize(("ruling", "outcome"), [(Ruling(("dropped",), ()), "dropped"), (VOID, "harness_error")])
def test_recovery_keeps_the_stop_and_the_ruling(tmp_path, killed, ruling, outcome):
    series, recorded = begin(tmp_path), messages(live(9, "delivered"), ruling=ruling)
    write(series.next().bag, recorded, killed=killed)
    series.recover("harness_error", "power cut")
    (entry,) = series.runs()["a"]
    assert entry.result == score(read_episode(write(tmp_path / "whole", recorded)))
    assert entry.result.outcome == outcome


UNUSABLE = {
    "empty": lambda bag: bag.mkdir(),
    "junk": lambda bag: (bag.mkdir(), (bag / "episode_0001_0.mcap").write_bytes(b"\0" * 99)),
    "no start": lambda bag: write(bag, [message for message in messages() if message[0] != "events"], killed=True),
    "wrong frames": lambda bag: write(
        bag, messages(setup=real(agent="a", seed=1), sensed=syn.idle(bottle=syn.still((9, 9, 0.9))))
    ),
}


@pytest.mark.parametrize("fault", UNUSABLE)
def test_bag_that_cannot_be_scored_does_not_block_the_series(tmp_path, fault):
    series = begin(tmp_path)
    play(series)
    UNUSABLE[fault]((trial := series.next()).bag)
    series.recover("harness_error", "power cut")
    lost = series.runs()["a"][1].result
    assert (lost.outcome, lost.seed, "power cut" in lost.reason) == ("harness_error", 1, True)
    assert series.next() == replace(trial, attempt=2, bag=series.folder / "episode_0002")
    assert (saved(series.folder)["source"], saved(series.folder)["agent"]) == ("real", "a")
