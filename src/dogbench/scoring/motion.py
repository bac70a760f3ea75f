"""How far the base walked and how smoothly, whatever the recorder's rate and noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.episode import Floats, Poses
from dogbench.task.rules import MotionRules

Planar = NDArray[np.complex128]
_FINEST_GRID_S = 0.001
_SWAY_WINDOW_S = 2.0
# In periods of a filter's cut-off: after these its ringing has decayed to 1e-8 and to 0.2%.
_PAD_PERIODS, _EDGE_PERIODS = 8.0, 2.5


@dataclass(frozen=True)
class Walk:
    """``walked_m`` is the running distance at the times ``t_s``."""

    t_s: Floats
    walked_m: Floats
    mean_jerk_m_s3: float
    rate_hz: float

    @property
    def length_m(self) -> float:
        return float(self.walked_m[-1])


def _without_jumps(t_s: Floats, points: Planar, rules: MotionRules) -> Planar:
    """A step that its neighbours' speed and a hard acceleration cannot explain is replaced by theirs."""
    steps, dt = np.diff(points), np.diff(t_s)
    slack = rules.jump_m + rules.jump_m_s2 * dt * dt
    suspects = np.flatnonzero(np.abs(steps) > slack)
    if not len(suspects) or len(steps) < 3:
        return points
    around = np.pad(steps / dt, 2, mode="reflect")[suspects[:, None] + np.arange(5)]
    expected = (np.median(around.real, axis=1) + 1j * np.median(around.imag, axis=1)) * dt[suspects]
    jumped = np.abs(steps[suspects]) > np.abs(expected) + slack[suspects]
    steps[suspects[jumped]] = expected[jumped]
    return np.concatenate([[0], np.cumsum(steps)])


def _low_pass(frequencies_hz: Floats, cutoff_hz: float) -> Floats:
    """The gain of a 4th-order Butterworth filter run forwards and backwards, in continuous time."""
    return np.asarray(1 / (1 + np.square(np.square(np.square(frequencies_hz / cutoff_hz)))))


def _filtered(velocity: Planar, dt: float, rules: MotionRules) -> tuple[Planar, Planar]:
    """Velocity after the path's filter and jerk after its own, from mean velocities over steps of ``dt``."""
    count, pad = len(velocity), round(_PAD_PERIODS / min(rules.path_cutoff_hz, rules.jerk_cutoff_hz) / dt) + 1
    size = min(factor << int((count + 2 * pad) // factor).bit_length() for factor in (1, 3, 5, 9))
    spectrum = np.fft.fft(np.pad(velocity, (pad, size - count - pad), mode="symmetric"))
    frequencies = np.asarray(np.fft.fftfreq(size, dt), np.float64)
    spectrum /= np.sinc(frequencies * dt)  # undoes the averaging over a step, which depends on the rate
    smooth = np.fft.ifft(spectrum * _low_pass(frequencies, rules.path_cutoff_hz))
    jerk = np.fft.ifft(spectrum * (_low_pass(frequencies, rules.jerk_cutoff_hz) * (2 * np.pi * frequencies) ** 2))
    return smooth[pad : pad + count], jerk[pad : pad + count]


def _mean_jerk(jerk: Floats, steps: Planar, walked: Floats, dt: float, rules: MotionRules) -> float:
    # Near either end the filter sees mirrored data, whose kink is no jerk of the robot's.
    weights, edge = walked.copy(), round(_EDGE_PERIODS / rules.jerk_cutoff_hz / dt)
    if weights[edge : len(weights) - edge].any():
        weights[:edge] = weights[len(weights) - edge :] = 0
    # Smooth swaying is walked distance with little jerk. Counting it must never lower the mean.
    half = max(1, round(_SWAY_WINDOW_S / 2 / dt))
    track = np.pad(np.cumsum(steps), half, mode="edge")
    travelling = weights * (np.abs(track[2 * half :] - track[: -2 * half]) > rules.sway_m)
    return max((float((jerk * w).sum() / w.sum()) for w in (weights, travelling) if w.any()), default=0.0)


def walk_of(base: Poses, rules: MotionRules) -> Walk:
    """Needs at least two poses."""
    t_s = base.t_ns / 1e9
    points = _without_jumps(t_s, base.position_m[:, 0] + 1j * base.position_m[:, 1], rules)
    span_s = float(t_s[-1] - t_s[0])
    # The typical step, but not so fine that a burst of stamps before a long silence could exhaust memory.
    count = max(1, min(round(span_s / max(float(np.median(np.diff(t_s))), _FINEST_GRID_S)), 4 * len(t_s)))
    grid, dt = np.linspace(t_s[0], t_s[-1], count + 1), max(span_s / count, _FINEST_GRID_S / 2)
    velocity, jerk = _filtered(np.diff(np.interp(grid, t_s, points)) / dt, dt, rules)
    speed = np.abs(velocity)
    walked = np.where(speed > rules.min_speed_m_s, speed * dt, 0.0)
    mean_jerk = _mean_jerk(np.abs(jerk), velocity * dt, walked, dt, rules)
    return Walk(grid[1:], np.cumsum(walked), mean_jerk, (len(t_s) - 1) / span_s)
