"""Waiting and swaying never raise a score, however jerky or roundabout the run."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import synthetic as syn
from dogbench.scoring.score import score

PAUSES_S = st.sampled_from([0.0, 3.0, 6.0, 9.0])  # the robot stands still at these times of its story
WOBBLES_M = st.floats(0, 0.012)
DETOURS_M = st.sampled_from([0.0, 1.0, 4.0, 10.0])


def run(wobble_m, detour_m, at_s=0.0, for_s=0.0, sway=None):
    """A delivery with a detour before it and a pause in it. Its joints do no work, so that only time costs."""
    lead_s = 2 * detour_m
    away = [(-lead_s, syn.START), (-lead_s / 2, (1.5, -detour_m, 0.55))] if detour_m else []
    walk = syn.trotting(syn.through(*away, *syn.WALK), wobble_m)

    def story_s(t):
        return t - lead_s - np.clip(t - lead_s - at_s, 0, for_s)

    def base(t):
        return walk(story_s(t)) + (sway(np.clip(t - lead_s - at_s, 0, for_s)) if sway else 0)

    recorded = syn.episode(
        base=base,
        bottle=lambda t: syn.through(*syn.CARRY)(story_s(t)),
        grip=lambda t: syn.during((syn.GRIP_S, syn.RELEASE_S))(story_s(t)),
        end_s=syn.END_S + lead_s + for_s,
    )
    recorded.joints[0].effort[:] = 0
    result = score(recorded)
    assert result.outcome == "delivered"
    return result.score


@given(WOBBLES_M, DETOURS_M, PAUSES_S, st.floats(0.1, 60))
@example(0.008, 0.0, 0.0, 0.3)
def test_waiting_never_raises_a_score(wobble_m, detour_m, at_s, for_s):
    assert run(wobble_m, detour_m, at_s, for_s) <= run(wobble_m, detour_m)


@settings(max_examples=120)
@given(
    WOBBLES_M,
    DETOURS_M,
    PAUSES_S,
    st.floats(0.005, 0.15),
    st.floats(0.7, 6),
    st.integers(1, 20),
    st.floats(0, 6.3),
    st.booleans(),
)
@example(0.009, 4.0, 6.0, 0.15, 2.0, 20, 0.0, True)
@example(0.009, 4.0, 3.0, 0.15, 1.5, 1, 1.0, False)
@example(0.009, 4.0, 0.0, 0.3, 3.0, 10, 5.0, False)
def test_swaying_never_raises_a_score(wobble_m, detour_m, at_s, amplitude_m, period_s, cycles, heading, circles):
    def sway(t):
        phase = 2 * np.pi * t / period_s
        ease = np.sin(np.pi / 2 * np.clip(np.minimum(t, cycles * period_s - t) / (period_s / 2), 0, 1)) ** 2
        offset = amplitude_m * ease * np.exp(1j * heading) * (np.sin(phase) + 1j * circles * np.cos(phase))
        return np.column_stack([offset.real, offset.imag, np.zeros_like(t)])

    assert run(wobble_m, detour_m, at_s, cycles * period_s, sway) <= run(wobble_m, detour_m)
