"""How far a recorder's rate and 1 mm of position noise move a score. It builds its episodes as the tests do."""

import numpy as np

import synthetic as syn
from dogbench.scoring.score import score
from resampled import recorded

SEEDS, DRAWS, RATES_HZ, LIMIT = range(1_000_000, 1_000_010), 30, (50, 100, 500), 0.005


def main():
    clean = np.array([[score(recorded(seed, rate)).score for rate in RATES_HZ] for seed in SEEDS])
    print(f"without noise, the rates agree within {np.ptp(clean, axis=1).max():.4f}")
    noisy = np.empty((DRAWS, *clean.shape))
    for column, rate_hz in enumerate(RATES_HZ):
        for row, seed in enumerate(SEEDS):
            episode = recorded(seed, rate_hz)
            noisy[:, row, column] = [score(syn.noisy(episode, seed=DRAWS * row + n)).score for n in range(DRAWS)]
        moved = (noisy - clean)[:, :, column]
        glide = syn.episode(base=syn.through((0, syn.START), (13, np.add(syn.START, (5, 0, 0)))), rate_hz=rate_hz)
        floor = [score(syn.noisy(glide, seed=n)).measures.mean_jerk_m_s3 for n in range(DRAWS)]
        print(
            f"{rate_hz} Hz: noise moves a score by {moved.mean():+.4f} (standard deviation {moved.std():.4f}); "
            f"jerk on a glide {np.mean(floor):.1f}, at worst {max(floor):.1f}"
        )
    spread = np.ptp(np.concatenate([noisy, np.broadcast_to(clean, noisy.shape)], axis=2), axis=2)
    print(f"all six agree within {LIMIT} in {(spread < LIMIT).sum()} of {spread.size} draws; worst {spread.max():.4f}")


if __name__ == "__main__":
    main()
