"""Unitree's sport API: the few calls that mean the same on Go2 and B2."""

import json
from collections.abc import Sequence
from enum import IntEnum


class Call(IntEnum):
    """Damp (1001) is left out on purpose: the dog collapses."""

    Version = 1
    BalanceStand = 1002
    StopMove = 1003
    StandUp = 1004
    Move = 1008


_SPORT_MODE = "the sport service is not ready; switch sport mode on in Unitree's app, and wait for it to start"
_CODES = {
    3102: "the request could not be sent",
    3104: "the robot timed out",
    3201: "the robot could not send its answer",
    3202: "the robot's service had an internal error",
    3203: "this firmware does not have that call",
    3204: "the robot refused its parameter",
    **dict.fromkeys((3205, 3206, 3207), "another client's lease is in the way"),
    4202: _SPORT_MODE,
    4205: _SPORT_MODE,
}


def response_topic(request_topic: str) -> str:
    return request_topic.rpartition("/")[0] + "/response"


def move_parameter(twist: Sequence[float]) -> str:
    return json.dumps({key: round(float(value), 4) for key, value in zip("xyz", twist, strict=True)})


def failure(call: Call, code: int) -> str:
    return f"{call.name} failed with code {code}: {_CODES.get(code, 'a code that dogbench does not know')}"


def timed_out(call: Call, waited_s: float) -> str:
    return f"{call.name} had no answer in {waited_s:g} s; check the cable, and that the dog is in sport mode"
