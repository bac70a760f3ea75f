"""The score must not depend on the recorder's rate or noise."""

from dataclasses import replace

import numpy as np
import pytest

import synthetic as syn
from dogbench.scoring.score import score
from resampled import recorded

RATES_HZ = (50, 100, 500)


def spread(recordings):
    """The widest range of scores over the recordings with and without noise, in three draws of it."""
    recordings = list(recordings)
    clean = [score(each) for each in recordings]
    draws = [clean + [score(syn.noisy(each, seed=seed)) for each in recordings] for seed in range(3)]
    assert all(
        result.outcome == "delivered" and result.score == result.score_ceiling for draw in draws for result in draw
    )
    return max(np.ptp([result.score for result in draw]) for draw in draws)


@pytest.mark.parametrize("amplitude_m", [0.002, 0.004, 0.007])
def test_synthetic_trot_scores_alike_at_any_rate_and_with_noise(amplitude_m):
    base = syn.trotting(syn.through(*syn.WALK), amplitude_m)
    assert spread(syn.episode(base=base, rate_hz=rate_hz) for rate_hz in RATES_HZ) < 0.005


@pytest.mark.parametrize("seed", [0, 1])
def test_simulated_delivery_scores_alike_at_any_rate_and_with_noise(seed):
    assert spread(recorded(seed, rate_hz) for rate_hz in RATES_HZ) < 0.005


@pytest.mark.parametrize("rate_hz", [20, *RATES_HZ])
def test_still_robot_with_noise_walks_under_a_centimetre_a_minute(rate_hz):
    result = score(syn.noisy(syn.idle(end_s=60, rate_hz=rate_hz)))
    assert result.measures.path_length_m < 0.01
    assert (result.score, result.measures.falls) == (0, 0)


def test_uneven_sampling_changes_little():
    fine = syn.episode(base=syn.trotting(syn.through(*syn.WALK)), rate_hz=500)
    kept = np.random.default_rng(0).random(len(fine.base)) < 0.4
    assert score(replace(fine, base=fine.base.rows(kept))).score == pytest.approx(score(fine).score, abs=0.002)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_noise_does_not_bias_the_jerk_of_a_trot(rate_hz):
    clean = recorded(0, rate_hz)
    jerks = [score(syn.noisy(clean, seed=seed)).measures.mean_jerk_m_s3 for seed in range(20)]
    assert np.mean(jerks) == pytest.approx(score(clean).measures.mean_jerk_m_s3, abs=0.8)
