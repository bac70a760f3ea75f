"""Whatever the clocks did, the result is that of the true motion, or says what is missing."""

import random
from dataclasses import replace

import pytest

import foreign
import synthetic
from dogbench.bags.reading import read_episode
from dogbench.scoring.score import score
from foreign import WALL_NS, delivery, figures, like, restamped, says, scored, time_s, write_mcap, write_split

S = 10**9
TOPICS = ["/odom", "/joint_states", "/imu", "/mocap/bottle"]


@pytest.fixture
def result_of(tmp_path):
    return lambda messages: scored(write_mcap(tmp_path / "bag.mcap", messages))


@pytest.mark.parametrize("speed", [0.3, 1, 4])
@pytest.mark.parametrize("first_ns", [0, 101 * S])
def test_simulated_stamps_count_and_wall_receive_times_do_not(result_of, speed, first_ns):
    late = random.Random(0)
    messages = restamped(
        delivery(), lambda t: first_ns + t, log=lambda t: WALL_NS + int(t / speed) + late.randrange(5_000_000)
    )
    assert figures(result_of(messages)) == like()


@pytest.mark.parametrize("topic", TOPICS)
@pytest.mark.parametrize("offset_s", [-1223, 568 * 86400])
def test_topic_on_another_clock_is_shifted_and_the_offset_is_told(result_of, topic, offset_s):
    result = result_of(restamped(delivery(), lambda t: WALL_NS + t + offset_s * S, topic))
    assert figures(result) == like()
    assert says(result, f"{abs(offset_s)}.00 s off")


def test_start_and_stop_on_the_wall_clock_enclose_data_on_a_simulated_one(result_of):
    limits = foreign.events(synthetic.mark(-0.01, "start"), synthetic.mark(13.01, "stop", cause="stopped"))
    result = result_of(foreign.merged(restamped(delivery(), lambda t: 101 * S + t), limits))
    assert (result.outcome, result.measures.duration_s) == ("delivered", pytest.approx(10, abs=0.3))


def test_zero_stamps_before_the_first_clock_message_are_left_out(result_of):
    early = restamped(delivery()[:40], lambda _: 0, log=lambda t: WALL_NS - S + t)
    result = result_of(early + restamped(delivery(), lambda t: 101 * S + t))
    assert figures(result) == like()
    assert says(result, "ignored 10 messages on /odom")


@pytest.mark.parametrize("topics", [TOPICS, ["/odom"], ["/joint_states"]])
def test_stamps_that_are_all_zero_give_way_to_the_receive_times(result_of, topics):
    result = result_of(restamped(delivery(), lambda _: 0, *topics))
    assert figures(result) == like()
    assert says(result, "used the recorder's times")


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
@pytest.mark.parametrize("overlap_s", [0.04, 0.3, 2])
def test_files_that_overlap_at_a_split_count_once(tmp_path, suffix, overlap_s):
    parts = [[m for m in delivery() if time_s(m) < 7 + overlap_s], [m for m in delivery() if time_s(m) >= 7]]
    assert figures(scored(write_split(tmp_path / "bag", parts, suffix))) == like()


@pytest.mark.parametrize("overlap", [5, 500])
def test_overlap_in_our_own_bag_counts_no_impulse_twice(tmp_path, overlap):
    split = write_split(tmp_path / "bag", [foreign.ours()[: 1000 + overlap], foreign.ours()[1000:]])
    once, twice = read_episode(foreign.OURS), read_episode(split)
    assert twice.contacts.feet_n_s.sum() == once.contacts.feet_n_s.sum()
    assert score(twice) == score(once)


@pytest.mark.parametrize("recorder_too", [False, True])
@pytest.mark.parametrize("stored", ["split", "MCAP", "ROS 1"])
def test_clock_that_is_set_back_is_joined_on(tmp_path, recorder_too, stored):
    def clock(t_ns):
        return 100 * S + t_ns - 5 * S * (t_ns >= 7 * S)

    messages = restamped(delivery(), clock, log=clock if recorder_too else None)
    if stored == "split":
        path = write_split(tmp_path / "bag", [messages[:700], messages[700:]])
    else:
        path = (write_mcap if stored == "MCAP" else foreign.write_ros1)(tmp_path / "bag", messages)
    result = scored(path)
    assert figures(result) == like()
    assert says(result, "go back by 4.96 s")


def test_lone_wild_stamp_is_left_out(result_of):
    result = result_of(restamped(delivery(), lambda t: WALL_NS + t + 10**6 * S * (t == 12 * S), "/odom"))
    assert figures(result) == like()
    assert says(result, "ignored 1 messages on /odom")


def test_messages_recorded_out_of_order_are_sorted(result_of):
    late = random.Random(0)
    messages = [replace(m, log_ns=m.log_ns + late.randrange(S // 10)) for m in delivery()]
    assert figures(result_of(foreign.merged(messages))) == like()


def silenced(topics, begin_s, end_s):
    return [m for m in delivery() if m.topic not in topics or not begin_s <= time_s(m) < end_s]


@pytest.mark.parametrize("gap", [(TOPICS, 1, 3), (["/odom"], 1, 3), (["/odom"], 7, 14)])
def test_silent_gap_is_reported_and_is_not_standing_still(result_of, gap):
    result = result_of(silenced(*gap))
    assert (result.measures.path_length_m, result.metrics["motion_smoothness"]) == (None, None)
    assert says(result, "gap of")


def test_base_that_begins_late_does_not_shorten_the_episode_in_silence(result_of):
    assert says(result_of(silenced(["/odom"], 0, 1)), "1.00 s into the bag")


def test_missing_part_of_the_walk_does_not_raise_the_score(result_of):
    result = result_of(silenced(["/odom"], 0, 3))
    assert (result.measures.duration_s, result.measures.path_length_m) == (
        result_of(delivery()).measures.duration_s,
        None,
    )


@pytest.mark.parametrize(
    "received",
    [
        lambda message: WALL_NS,
        lambda message: message.log_ns + 20 * S * TOPICS.index(message.topic),
        lambda message: message.log_ns + int(0.8 * S) * (message.topic == "/mocap/bottle"),
        lambda message: WALL_NS + random.Random(f"{message.topic}{message.log_ns}").randrange(13 * S),
    ],
    ids=["constant", "topic by topic", "late", "shuffled"],
)
def test_receive_times_never_overrule_stamps_that_fit(result_of, received):
    messages = [replace(message, log_ns=received(message)) for message in silenced(["/mocap/bottle"], 12, 99)]
    assert figures(result_of(foreign.merged(messages))) == like()
