"""What must not change a result, to the last digit, and data that must not break the scorer."""

import json
import warnings
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import synthetic as syn
from dogbench.episode.episode import Event
from dogbench.episode.result import Result
from dogbench.errors import InputError
from dogbench.scoring.score import score
from dogbench.scoring.verdict import judge
from dogbench.task.marks import MARKS

TIMES_S = st.integers(0, 150).map(lambda tenths: tenths / 10)
HOME = syn.through(*syn.WALK, (11, syn.AT_DESTINATION), (14, syn.START))
SETUPS = [
    syn.setup(),
    syn.setup(scene=syn.scene(robot_near_start=True)),
    syn.setup(scene=syn.scene(max_time_seconds=9)),
    syn.setup(robot=None),
]


def later(begin_s, value):
    return lambda t: value * (t >= begin_s)


@st.composite
def stories(draw):
    """Deliveries that may go wrong, from sensors with their own rates, phases and gaps, with a referee."""
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    mishaps = {
        "collision_n": later(draw(TIMES_S), 300.0),
        "trunk_n": later(draw(TIMES_S), 440.0),
        "roll_deg": lambda t: 80.0 * (t % 1.5 > 1),
        "grip": syn.during((4, 10.5), (draw(TIMES_S), 99)),
    }
    marks = [
        syn.mark(generator.uniform(0, 15), str(kind), impulse_n_s=120)
        for kind in generator.choice([*MARKS, *["fell"] * 9, "delivered"], draw(st.sampled_from([0, 3, 14])))
    ]
    recorded = syn.episode(
        base=syn.trotting(HOME),
        evidence=draw(st.sampled_from(syn.EVIDENCE)),
        setup=draw(st.sampled_from(SETUPS)),
        marks=marks,
        end_s=16,
        rate_hz=100,
        **{name: mishap for name, mishap in mishaps.items() if generator.random() < 0.25},
    )

    def thinned(series):
        series = series.rows(np.s_[generator.integers(4) :: generator.integers(1, 5)])
        begin_s = generator.uniform(0, 16)
        return syn.without(series, begin_s, begin_s + generator.choice([0, 0, 0.3, 1, 99]))

    return syn.each_series(syn.noisy(recorded), thinned)


@settings(max_examples=150)
@given(stories(), st.floats(0, 3))
def test_data_after_the_end_changes_nothing(recorded, delay_s):
    end_s = judge(recorded).findings.end_ns / 1e9
    for stop_s in (end_s, min(16, end_s + delay_s)):
        assert score(syn.stopped_at(recorded, stop_s, "stopped")) == score(recorded)


@settings(max_examples=150)
@given(stories(), TIMES_S)
def test_verdict_on_the_data_so_far_is_final(recorded, until_s):
    final_ns = judge(recorded).findings.decided_ns
    expected_ns = final_ns if final_ns is not None and final_ns <= syn.ns(until_s) else None
    assert judge(recorded, syn.ns(until_s)).findings.decided_ns == expected_ns


@given(stories(), st.integers(-(10**10), 4 * 10**18))
def test_clock_offset_changes_nothing(recorded, offset_ns):
    assert score(syn.shifted(recorded, offset_ns)) == score(recorded)


def test_order_of_arrival_and_memory_layout_change_nothing():
    recorded, generator = syn.noisy(syn.episode()), np.random.default_rng(0)
    recorded.joints[0].effort[:] = generator.normal(size=recorded.joints[0].effort.shape)

    def by_column(series):
        return replace(series, **{name: np.asfortranarray(value) for name, value in series.columns().items()})

    assert score(syn.each_series(recorded, lambda s: s.rows(generator.permutation(len(s))))) == score(recorded)
    assert score(syn.each_series(recorded, by_column)) == score(recorded)


def test_data_before_the_start_changes_nothing():
    recorded = syn.episode(roll_deg=lambda t: 90.0 * (t < 0.5), collision_n=lambda t: 900.0 * (t < 0.5))
    events = (syn.mark(0.2, "crashed"), syn.mark(1, "start"), recorded.events[-1])
    assert score(replace(recorded, events=events)) == score(replace(syn.episode(), events=events[1:]))


EXTREMES = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-300, 9e7, 1e150, 1.7e308, -1.7e308]
EVENTS = st.builds(
    Event,
    t_ns=st.integers(-(10**9), 15 * 10**9) | st.just(2 * 10**18),
    kind=st.sampled_from(["start", "stop", "unheard_of", *MARKS]),
    cause=st.sampled_from(["", "stopped", "timeout", "judged", "agent_error", "harness_error"]),
    bottle=st.integers(0, 1),
    impulse_n_s=st.floats(),
)


def mangled(series, generator):
    count = len(series)
    rows = [np.s_[:], np.s_[:], np.s_[:0], np.s_[:1], np.s_[:2], np.s_[:9], generator.integers(count, size=count)]
    series = series.rows(rows[generator.integers(len(rows))])
    t_ns, count = series.t_ns, len(series)
    times = [t_ns, t_ns, t_ns, t_ns * 0, t_ns * 10**8, t_ns // 10**7, t_ns + (t_ns > 10**9) * 2 * 10**18, -t_ns]
    columns = {"t_ns": times[generator.integers(len(times))]}
    for name, values in list(series.columns().items())[1:]:
        junk = generator.choice(generator.choice(EXTREMES, 2), values.shape)
        columns[name] = np.where(generator.random(values.shape) < generator.choice([0, 0, 0.02, 1]), junk, values)
    if hasattr(series, "frame"):
        columns["frame"] = str(generator.choice(["map", "map", "odom"]))
    return replace(series, **columns)


@settings(max_examples=500)
@given(st.integers(0, 2**32), st.lists(EVENTS, max_size=5), st.sampled_from([*SETUPS, syn.setup(scene=None)]))
def test_any_data_gives_a_finite_result_or_an_input_error(seed, events, setup):
    generator = np.random.default_rng(seed)
    recorded = syn.episode(setup=setup, marks=events, cause=None, rate_hz=20)
    recorded = syn.each_series(recorded, lambda s: mangled(s, generator) if generator.random() < 0.6 else s)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            result = score(recorded)
        except InputError as error:
            assert "frame" in str(error)
            return
    assert Result.from_json(json.loads(json.dumps(result.to_json(), allow_nan=False))) == result
    assert 0 <= (result.score or 0) <= result.score_ceiling <= 1
    assert all(0 <= value <= 1 for value in result.metrics.values() if value is not None)
