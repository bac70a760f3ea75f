"""How far the base walked and how smoothly, whatever the recorder's rate and noise."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dogbench.episode.episode import Floats, Poses
from dogbench.scoring.series import Flags
from dogbench.task.rules import MotionRules

Planar = NDArray[np.complex128]
_FINEST_GRID_S = 0.001
_AVERAGING_S = 1.0  # a few strides
_NOISE_ORDER = 6  # differences of this order leave next to nothing of a gait
_PEAK = 10  # times the median power; white noise passes it at one frequency in a thousand
_UNDER_WAY_M_S = 0.2
# In periods of a filter's cut-off: after these its ringing has decayed to 1e-8 and to 0.2%.
_PAD_PERIODS, _EDGE_PERIODS = 8.0, 2.5


@dataclass(frozen=True)
class Walk:
    length_m: float
    mean_jerk_m_s3: float
    rate_hz: float


def _without_jumps(t_s: Floats, points: Planar, rules: MotionRules) -> Planar:
    """A step that its neighbours' speed and a hard acceleration cannot explain is replaced by theirs."""
    steps, dt = np.diff(points), np.diff(t_s)
    slack = rules.jump_m + rules.jump_m_s2 * dt * dt
    if len(steps) < 3:
        return points
    velocity = np.pad(steps / dt, 2, mode="reflect")
    change = np.abs(np.diff(velocity[1:-1]))
    suspects = np.flatnonzero(np.maximum(change[:-1], change[1:]) * dt > slack)
    if not len(suspects):
        return points
    around = velocity[suspects[:, None] + np.arange(5)]
    expected = (np.median(around.real, axis=1) + 1j * np.median(around.imag, axis=1)) * dt[suspects]
    # A short step is a jump only if it runs backwards; otherwise it may be a repeated pose or a late stamp.
    odd = np.abs(steps[suspects] - expected) > slack[suspects]
    longer = np.abs(steps[suspects]) > np.abs(expected) + slack[suspects]
    backwards = (steps[suspects] * expected.conj()).real < -np.abs(expected) * rules.jump_m / 2
    jumped = longer | (odd & backwards)
    steps[suspects[jumped]] = expected[jumped]
    return np.concatenate([[0], np.cumsum(steps)])


def _low_pass(frequencies_hz: Floats, cutoff_hz: float) -> Floats:
    """The gain of a 4th-order Butterworth filter run forwards and backwards, in continuous time."""
    return np.asarray(1 / (1 + np.square(np.square(np.square(frequencies_hz / cutoff_hz)))))


def _averaged(values: Floats, dt: float) -> Floats:
    half = max(1, round(_AVERAGING_S / 2 / dt))
    total = np.cumsum(np.pad(values, (half + 1, half), mode="symmetric"))
    return np.asarray((total[2 * half + 1 :] - total[: len(values)]) / (2 * half + 1))


def _fast_size(count: int) -> int:
    return min(factor << (count // factor).bit_length() for factor in (1, 3, 5, 9))


def _noise_m2(steps: Planar, rules: MotionRules) -> float:
    """The variance of the positions' white noise, summed over x and y.

    It is read from the top of the spectrum, where a trunk hardly moves, and without its peaks, so that a vibration
    does not pass for it.
    """
    rough = np.diff(steps, _NOISE_ORDER - 1)
    if len(rough) < 2 * _NOISE_ORDER:
        return 0.0
    size = _fast_size(len(rough))
    top = np.arange(size * 3 // 10, size * 7 // 10)
    power = np.abs(np.fft.fft(rough, size)[top] / (2 * np.sin(np.pi * top / size)) ** _NOISE_ORDER) ** 2
    return min(float(power[power <= _PEAK * np.median(power)].mean()) / len(rough), 2 * rules.noise_m**2)


def _less_noise(magnitude: Floats, noise_power: float, dt: float) -> Floats:
    """Noise raises the mean of a planar magnitude, by Rice's distribution; this takes that bias out again.

    The squared mean rises by half of the noise's power under a strong signal, and by pi/4 of it under none.
    """
    squared, floor = _averaged(magnitude, dt) ** 2, math.pi / 4 * noise_power
    share = np.divide(floor, squared, out=np.ones(len(squared)), where=squared > floor)
    bias = share * (2 / math.pi + (1 - 2 / math.pi) * share)
    return np.asarray(magnitude * np.sqrt(np.maximum(1 - bias, 0)))


def _filtered(steps: Planar, dt: float, rules: MotionRules) -> tuple[Planar, Floats]:
    """Velocity after the path's filter, and the magnitude of jerk after its own, less the share of the noise."""
    count, pad = len(steps), round(_PAD_PERIODS / min(rules.path_cutoff_hz, rules.jerk_cutoff_hz) / dt) + 1
    size = _fast_size(count + 2 * pad)
    spectrum = np.fft.fft(np.pad(steps / dt, (pad, size - count - pad), mode="symmetric"))
    frequencies = np.asarray(np.fft.fftfreq(size, dt), np.float64)
    spectrum /= np.sinc(frequencies * dt)  # undoes the averaging over a step, which depends on the rate
    omega = 2 * np.pi * frequencies
    to_jerk = _low_pass(frequencies, rules.jerk_cutoff_hz) * omega**2
    velocity = np.fft.ifft(spectrum * _low_pass(frequencies, rules.path_cutoff_hz))[pad : pad + count]
    jerk = np.abs(np.fft.ifft(spectrum * to_jerk)[pad : pad + count])
    # The slower the recorder, the more of its noise passes the filter.
    noise = _noise_m2(steps, rules) * float(np.mean((to_jerk * omega) ** 2))
    return velocity, _less_noise(jerk, noise, dt)


def _travelling(steps: Planar, sway_m: float) -> Flags:
    """Whether the path leads on, both before and after each step. A sway doubles back, however slow it is."""
    track, along = np.cumsum(steps), np.cumsum(np.abs(steps))
    onward = np.full(len(steps), along[-1] > 2 * sway_m)
    for offset_m in sway_m * np.array([-2, -1, -0.5, 0.5, 1, 2]):
        there = np.clip(along + offset_m, along[0], along[-1])
        onward &= np.abs(np.interp(there, along, track) - track) >= np.abs(there - along) / 2
    return onward


def _mean_jerk(jerk: Floats, steps: Planar, dt: float, rules: MotionRules) -> float:
    """Over the distance in ``steps``, which are zero where the robot does not walk."""
    walked, edge = np.abs(steps), round(_EDGE_PERIODS / rules.jerk_cutoff_hz / dt)
    moving = walked > 0
    if not moving.any():
        return 0.0
    # Where the data begins or ends in mid-stride, the filter sees a mirror image whose kink is no jerk of the robot's.
    first, last = (edge if walked[end] > _UNDER_WAY_M_S * dt else 0 for end in (0, -1))
    if moving[first : max(0, len(walked) - last)].any():
        walked[:first] = walked[len(walked) - last :] = 0
    travel = np.zeros(len(walked), dtype=bool)
    travel[moving] = _travelling(steps[moving], rules.sway_m)
    if not walked[travel].any():
        return float((jerk * walked).sum() / walked.sum())
    # Smooth swaying is walked distance with little jerk, so what is not travel counts only where it raises the mean.
    rest = np.flatnonzero(moving & ~travel)
    rest = rest[np.argsort(-_averaged(jerk, dt)[rest], kind="stable")]
    sums, lengths = (np.cumsum(np.append(part[travel].sum(), part[rest])) for part in (jerk * walked, walked))
    return float((sums / lengths).max())


def walk_of(base: Poses, rules: MotionRules) -> Walk:
    """Needs at least two poses."""
    t_s = base.t_ns / 1e9
    points = _without_jumps(t_s, base.position_m[:, 0] + 1j * base.position_m[:, 1], rules)
    span_s = float(t_s[-1] - t_s[0])
    # The typical step, but not so fine that a burst of stamps before a long silence could exhaust memory.
    count = max(1, min(round(span_s / max(float(np.median(np.diff(t_s))), _FINEST_GRID_S)), 4 * len(t_s)))
    grid, dt = np.linspace(t_s[0], t_s[-1], count + 1), max(span_s / count, _FINEST_GRID_S / 2)
    velocity, jerk = _filtered(np.diff(np.interp(grid, t_s, points)), dt, rules)
    steps = np.where(np.abs(velocity) > rules.min_speed_m_s, velocity * dt, 0)
    return Walk(float(np.abs(steps).sum()), _mean_jerk(jerk, steps, dt, rules), (len(t_s) - 1) / span_s)
