import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dogbench.bags.vendors import TICK_WRAP_NS
from dogbench.rig.clock import ClockMap

HOST_NS = 1_800_000_000 * 10**9
MS = 10**6


def deliver(clock, theirs, arrivals):
    """Polled every 20 ms, as the driver does."""
    polls, mapped = -(-arrivals // (20 * MS)) * 20 * MS, []
    for poll in np.unique(polls):
        mapped += clock.map(theirs[polls == poll].tolist(), HOST_NS + int(poll))
    return np.array(mapped) - HOST_NS


def stalled(true_ns):
    return np.maximum(true_ns, true_ns // 10**9 * 10**9 + 100 * MS)


@settings(max_examples=25, deadline=None)
@given(st.integers(10**9, 2 * 10**18), st.floats(-2e-4, 2e-4), st.integers(0, 2**32))
def test_stamps_follow_the_robot_through_stalls_jitter_and_drift(offset_ns, drift, seed):
    true_ns = np.arange(15_000) * 2 * MS
    jitter = np.random.default_rng(seed).exponential(2 * MS, len(true_ns)).astype(np.int64)
    theirs = offset_ns + (true_ns * (1 + drift)).astype(np.int64)
    error = (deliver(ClockMap(), theirs, np.maximum.accumulate(stalled(true_ns) + jitter)) - true_ns)[750:]
    assert np.abs(error).max() < 10 * MS
    assert np.abs(np.diff(error)).max() < 0.06 * MS


def test_tick_runs_on_through_its_wrap():
    true_ns = np.arange(3000) * 2 * MS
    mapped = deliver(ClockMap(TICK_WRAP_NS), (true_ns - 3 * 10**9 + MS) % TICK_WRAP_NS, true_ns)
    assert set(np.diff(mapped)) == {2 * MS}


@settings(max_examples=25, deadline=None)
@given(st.integers(600 * MS, 10**15), st.sampled_from([-1, 1]))
def test_a_clock_that_is_set_is_followed_at_once(step_ns, sign):
    true_ns = np.arange(3000) * 2 * MS
    mapped = deliver(ClockMap(), 10**16 + true_ns + sign * step_ns * (true_ns > 3005 * MS), true_ns)
    kept = mapped > -HOST_NS
    assert (np.diff(mapped[kept]) > 0).all()
    assert np.abs(mapped - true_ns)[kept].max() < 5 * MS
    assert (~kept).sum() <= 10


def test_late_or_frozen_stamps_do_not_pass_for_fresh():
    clock, true_ns = ClockMap(), np.arange(2000) * 2 * MS
    deliver(clock, 10**12 + true_ns, true_ns + 400 * MS * (true_ns > 3 * 10**9))
    assert abs(clock.latest_ns - HOST_NS - true_ns[-1]) < MS
    latest_ns = clock.latest_ns
    for second in range(5, 30):
        assert clock.map([10**12 + int(true_ns[-1])], HOST_NS + second * 10**9) == [0]
    assert clock.latest_ns == latest_ns


def test_messages_with_no_stamp_get_their_arrival():
    clock = ClockMap()
    assert clock.map([0], HOST_NS) == [HOST_NS]
    assert clock.map([0, 0], HOST_NS + 20 * MS) == [HOST_NS + 10 * MS, HOST_NS + 20 * MS]
