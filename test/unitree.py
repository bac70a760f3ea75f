"""A Go2's messages, packed from the published byte layout and not from dogbench's definitions."""

import sqlite3
import struct
from contextlib import closing
from functools import cache

import numpy as np

import synthetic
from foreign import WALL_NS, Message

LOW, SPORT = "unitree_go/msg/LowState", "unitree_go/msg/SportModeState"
DELAY_NS = 1_000_000
TROT = synthetic.trotting(synthetic.through(*synthetic.WALK))
_CDR = b"\0\1\0\0"
_IMU, _MOTOR, _BATTERY = "13fb", "B7fb3I", "4BiH4b15H"
# Native alignment is CDR's, since no field is longer than four bytes.
_LOW = struct.Struct(f"@4B4IH{_IMU}{_MOTOR * 20}{_BATTERY}8hI40BBf2b2f4H2I")
_SPORT = struct.Struct(f"@iII{_IMU}BfBf3ff3ff4f4h24f")


def _imu(quat_wxyz):
    return (*quat_wxyz, *[0.0] * 9, 40)


def low_state(tick_ms, motors=((0.0, 2.0, 2.5),) * 12, feet=(90, 90, 90, 90), quat_wxyz=(1, 0, 0, 0)):
    """``motors`` holds the angle, speed and torque of each; by default they use 60 W."""
    slots = [*motors, *[(0, 0, 0)] * 8]
    motor_fields = [field for q, dq, tau in slots for field in (1, q, dq, 0, tau, 0, 0, 0, 35, 0, 0, 0)]
    fields = (*[0] * 9, *_imu(quat_wxyz), *motor_fields, *[0] * 25, *feet, 0, 0, 0, 0, tick_ms % 2**32, *[0] * 52)
    return _CDR + _LOW.pack(*fields)


def sport_state(stamp_ns, position, is_long=False, quat_wxyz=(1, 0, 0, 0)):
    fields = (*divmod(stamp_ns, 10**9), 1013, *_imu(quat_wxyz), 1, 0, 1, 0, *position, *[0] * 37)
    return _CDR + _SPORT.pack(*fields) + bytes(280 * is_long)


def promptly(t_ns):
    return t_ns + DELAY_NS


def in_bursts(t_ns):
    """With jitter, and with nothing arriving in the last 100 ms of each second."""
    late_ns = t_ns + np.random.default_rng(0).exponential(2e6, len(t_ns)).astype(np.int64)
    stalled_ns = np.where(late_ns % 10**9 > 0.9e9, (late_ns // 10**9 + 1) * 10**9, late_ns)
    return np.maximum.accumulate(stalled_ns) + DELAY_NS


@cache
def go2(rates_hz=(250, 100), prefix="", lengths=(False, True), arrival=promptly, pace=1 + 40e-6, end_s=synthetic.END_S):
    """LowState, whose tick wraps after 5 s, and SportModeState, whose clock is 568 days behind."""
    low_ns, sport_ns = (synthetic.stamps(end_s, rate_hz) for rate_hz in rates_hz)
    low = [
        Message(f"{prefix}/lowstate", LOW, WALL_NS + log_ns, low_state(int(t_ns * pace) // 10**6 - 5000))
        for t_ns, log_ns in zip(low_ns.tolist(), arrival(low_ns).tolist(), strict=True)
    ]
    stamps = (WALL_NS - 568 * 86_400 * 10**9 + int(t_ns * pace) for t_ns in sport_ns.tolist())
    rows = zip(stamps, TROT(sport_ns / 1e9), strict=True)
    sport = [sport_state(*row, lengths[number % len(lengths)]) for number, row in enumerate(rows)]
    times = (WALL_NS + arrival(sport_ns)).tolist()
    return (*low, *(Message(f"{prefix}/sportmodestate", SPORT, *sent) for sent in zip(times, sport, strict=True)))


def write_foxy(path, messages, silent=()):
    """The sqlite3 schema from before bags held definitions."""
    topics = list(dict.fromkeys([*((message.topic, message.type) for message in messages), *silent]))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE topics (id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles)"
        )
        database.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, topic_id, timestamp, data)")
        database.executemany("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', '')", topics)
        rows = ((topics.index((m.topic, m.type)) + 1, m.log_ns, m.cdr) for m in messages)
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows)
    return path
