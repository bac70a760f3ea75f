import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import synthetic as syn
from dogbench.bags.corrections import CORRECTIONS_FILE
from dogbench.bags.overrides import Overrides
from dogbench.bags.reading import read_episode
from dogbench.episode.ruling import Ruling
from dogbench.errors import InputError
from dogbench.runs import folder
from dogbench.runs.corrections import correct
from dogbench.runs.folder import Entry
from dogbench.runs.rescore import find_bags, rescore
from dogbench.scoring.score import score
from programs import SAMPLE, as_json, dogbench
from refereed import live, messages, write

DROPPED, VOID = Ruling(("dropped",)), Ruling(void="cable")


@pytest.fixture
def bag(tmp_path):
    """The first of two delivered trials in a run folder."""
    run, recorded = folder.claim(tmp_path / "run"), messages(live(9, "delivered"), ruling=Ruling(collisions_n_s=()))
    bags = [write(run / folder.bag_name(index), recorded) for index in range(2)]
    folder.save(run, [Entry(one.name, score(read_episode(one))) for one in bags])
    return bags[0]


def outcomes(entries):
    return [entry.result.outcome for entry in entries]


def test_correction_holds_however_the_bag_is_named_and_leaves_the_recording_alone(bag):
    mcap = next(bag.glob("*.mcap"))
    recorded = mcap.read_bytes()
    result = correct(mcap, DROPPED, "看了录像")
    assert result.outcome == "dropped"
    assert any(note.startswith("corrected on 20") and note.endswith("看了录像") for note in result.notes)
    assert [score(read_episode(path)) for path in (bag, bag / "metadata.yaml", mcap)] == [result] * 3
    assert [entry.result for entry in folder.load(bag.parent)] == [
        result,
        score(read_episode(bag.with_name("episode_0001"))),
    ]
    assert mcap.read_bytes() == recorded
    assert "看了录像" in (bag / CORRECTIONS_FILE).read_text()


def test_corrections_are_appended_and_a_repeat_is_not(bag):
    total = score(read_episode(bag)).score
    assert correct(bag, VOID, "cable").outcome == "harness_error"
    logged = (bag / CORRECTIONS_FILE).read_bytes()
    correct(bag, VOID, "cable")
    assert (bag / CORRECTIONS_FILE).read_bytes() == logged
    assert correct(bag, Ruling(), "wrong trial", unvoid=True).score == total
    assert (bag / CORRECTIONS_FILE).read_bytes().startswith(logged)


def test_corrections_at_once_all_reach_the_result_file(bag):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda one: correct(one, DROPPED, "video"), folder.bags_in(bag.parent) * 2))
    assert outcomes(folder.load(bag.parent)) == ["dropped", "dropped"]
    assert len((bag / CORRECTIONS_FILE).read_bytes().splitlines()) == 1


def test_torn_line_is_noted_and_kept_and_blocks_nothing(bag):
    correct(bag, DROPPED, "video")
    path = bag / CORRECTIONS_FILE
    path.write_bytes(torn := path.read_bytes() + '{"format": 1, "reason": "看'.encode()[:-1])
    for result, outcome in ((score(read_episode(bag)), "dropped"), (correct(bag, VOID, "cable"), "harness_error")):
        assert result.outcome == outcome
        assert f"line 2 of {CORRECTIONS_FILE} was cut off while written, and not applied" in result.notes
    assert path.read_bytes().startswith(torn)


def test_whole_line_without_its_newline_counts(bag):
    correct(bag, DROPPED, "video")
    (bag / CORRECTIONS_FILE).write_bytes((bag / CORRECTIONS_FILE).read_bytes().rstrip())
    assert correct(bag, Ruling(collisions_n_s=(5.0,)), "audio").outcome == "dropped"


@pytest.mark.parametrize(
    ("old", "new"), [(b"{", b"\xff"), (b'"void"', b'"stop"'), (b'"start_ns"', b'"start"'), (b"0.0", b"NaN")]
)
def test_damaged_file_is_named_and_never_lets_a_voided_trial_count(bag, old, new):
    correct(bag, VOID, "cable")
    path = bag / CORRECTIONS_FILE
    path.write_bytes(damaged := path.read_bytes().replace(old, new, 1))
    with pytest.raises(InputError, match=f"line 1 of {CORRECTIONS_FILE} is damaged"):
        correct(bag, DROPPED, "video")
    assert path.read_bytes() == damaged
    assert outcomes(rescore(find_bags([bag.parent]), Overrides(), 1)) == ["harness_error", "delivered"]


def test_newer_format_is_refused(bag):
    (bag / CORRECTIONS_FILE).write_text('{"format": 2}\n')
    with pytest.raises(InputError, match="upgrade"):
        read_episode(bag)


def test_correction_is_not_applied_to_another_bag_in_the_same_folder(bag):
    correct(bag, VOID, "cable")
    result = score(read_episode(shutil.copy(next(SAMPLE.glob("*/*.mcap")), bag / "other.mcap")))
    assert (result.outcome, "of another episode" in result.notes[0]) == ("delivered", True)


def test_simulated_bag_is_refused(tmp_path):
    bag = shutil.copytree(SAMPLE / "episode_0000", tmp_path / "copy")
    with pytest.raises(InputError, match="simulated"):
        correct(bag, VOID, "unlucky")
    assert not (bag / CORRECTIONS_FILE).exists()


def test_bag_that_is_still_open_is_refused(bag):
    with pytest.raises(InputError, match="not closed yet"):
        correct(write(bag.with_name("episode_0002"), messages(), killed=True), VOID, "cable")


def test_command_shows_before_and_after(bag, tmp_path):
    done = dogbench("correct", bag, "--reason", "video", "--outcome", "dropped", "--collision", 12, folder=tmp_path)
    rows = [row.split()[:3] for row in done.stdout.splitlines()]
    assert ["before", "0", "delivered"] in rows and ["after", "0", "dropped"] in rows
    assert done.stdout.endswith("The correction is logged.\n") and "overrule" not in done.stdout
    assert json.loads((bag / CORRECTIONS_FILE).read_bytes())["reason"] == "video"


def test_command_says_where_the_sensors_overrule(tmp_path):
    bag = write(tmp_path / "bag", messages(sensed=syn.episode()))
    options = ("--outcome", "dropped", "--falls", 1, "--collision", 5)
    shown = as_json("correct", bag, "--reason", "video", *options, folder=tmp_path)
    assert (shown["after"]["score"], shown["logged"]) == (shown["before"]["score"], True)
    assert [line.split(":")[0].split()[-1] for line in shown["overruled"]] == ["outcome", "falls", "collisions"]
    agreeing = ("--outcome", "delivered", "--falls", 0, "--no-collision")
    assert as_json("correct", bag, "--reason", "video", *agreeing, folder=tmp_path)["overruled"] == []


def test_command_voids_a_trial_that_cannot_be_scored_and_keeps_it_void(tmp_path):
    bag = write(tmp_path / "bag", messages(sensed=syn.idle(bottle=syn.still((9, 9, 0.9)))))
    assert (
        "wrong table"
        in as_json("correct", bag, "--reason", "wrong table", "--void", folder=tmp_path)["after"]["reason"]
    )
    with pytest.raises(InputError, match="the frames disagree"):
        correct(bag, Ruling(), "slip", unvoid=True)
    assert score(read_episode(bag)).outcome == "harness_error"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--reason", " ", "--falls", 1), "needs a reason"),
        (("--reason", "x"), "nothing to correct"),
        (("--reason", "x", "--void", "--unvoid"), "both voided and unvoided"),
        (("--reason", "x", "--collision", 1, "--no-collision"), "contradict"),
        (("--reason", "x", "--outcome", "lost"), "unknown outcome"),
    ],
)
def test_bad_command_gets_one_line_and_logs_nothing(bag, tmp_path, options, words):
    done = dogbench("correct", bag, *options, folder=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (2, 1, True)
    assert not (bag / CORRECTIONS_FILE).exists()
