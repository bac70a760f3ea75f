import json
import os
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from dogbench.stats.intervals import bootstrap_mean, wilson


def test_wilson_matches_published_values():
    if not (folder := os.environ.get("DOGBENCH_PUBLIC_DATA")):
        pytest.skip("DOGBENCH_PUBLIC_DATA does not name the folder of public reference data")
    table = json.loads((Path(folder) / "statistics" / "binomial_intervals.json").read_text())
    assert table["single"]
    for case in table["single"]:
        interval = wilson(case["k"], case["n"], table["confidence"])
        assert interval == approx(case["computed"]["wilson"], abs=1e-12)
        if published := (case.get("published") or {}).get("wilson"):
            assert interval == approx(published, abs=table["tolerance_vs_published"])


@pytest.mark.parametrize("level", [0.8, 0.99])
@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (7, 20), (20, 20)])
def test_wilson_agrees_with_scipy_at_other_levels(successes, trials, level):
    expected = stats.binomtest(successes, trials).proportion_ci(level, "wilson")
    assert wilson(successes, trials, level) == approx(tuple(expected))


def test_too_few_values_have_no_interval():
    assert (wilson(0, 0), bootstrap_mean([]), bootstrap_mean([0.5])) == (None, None, None)


@pytest.mark.parametrize("count", [200, 3000])
def test_bootstrap_approaches_the_normal_interval(count):
    values = np.random.default_rng(1).normal(size=count)
    half = 1.96 * stats.sem(values)
    assert bootstrap_mean(values.tolist()) == approx((values.mean() - half, values.mean() + half), abs=0.1 * half)


def test_bootstrap_does_not_depend_on_order():
    assert bootstrap_mean([0.1, 0.9, 0.5, 0.7]) == bootstrap_mean([0.9, 0.7, 0.5, 0.1])
