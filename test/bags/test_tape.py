import random

from dogbench.bags.reading import read_episode
from dogbench.bags.tape import Tape
from dogbench.scoring.score import score
from writer_contract import BAG, NAMES, sample_messages


def tape_of(messages, look_every=10**9):
    tape = Tape()
    for count, (role, _, data) in enumerate(messages, start=1):
        tape.add(role, data)
        if tape.start and count % look_every == 0:
            tape.episode()
    return tape


def test_order_between_topics_and_looks_along_the_way_change_nothing():
    delays = {role: random.Random(role).uniform(0, 3e9) for role in NAMES}
    tape = tape_of(sorted(sample_messages(), key=lambda message: message[1] + delays[message[0]]), look_every=333)
    assert not tape.missing(list(NAMES))
    assert score(tape.episode()) == score(read_episode(BAG))


def test_lost_contact_message_is_reported_and_earns_no_collision_metric():
    messages = sample_messages()
    del messages[[role for role, _, _ in messages].index("contacts", 500)]
    tape = tape_of(messages)
    result = score(tape.episode())
    assert tape.missing(list(NAMES)) == {"contacts": 1}
    assert (result.outcome, result.metrics["collision_safety"]) == ("delivered", None)
    assert any("contacts messages were lost" in note for note in result.notes)
