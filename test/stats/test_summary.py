from pytest import approx

import synthetic as syn
from dogbench.scoring.score import score
from dogbench.stats.intervals import wilson
from dogbench.stats.summary import summarise


def test_agent_errors_count_as_zero_and_harness_errors_do_not_count():
    delivered = score(syn.episode())
    others = [score(syn.episode(end_s=8, cause=cause)) for cause in ("stopped", "agent_error", "harness_error")]
    summary = summarise([delivered, *others, score(syn.episode(setup=syn.setup(scene=None)))])
    assert (summary.episodes, summary.counted, summary.excluded, summary.errors) == (5, 3, 2, 2)
    assert (summary.success_rate, summary.score) == approx((1 / 3, (delivered.score + 0.1) / 3))
    assert summary.success_interval == wilson(1, 3)
    assert summary.outcomes == dict.fromkeys(("agent_error", "delivered", "harness_error", "stopped", "unjudged"), 1)


def test_no_counted_episode_gives_no_rate_or_mean():
    summary = summarise([])
    assert (summary.success_rate, summary.success_interval, summary.score, summary.score_interval) == (None,) * 4
