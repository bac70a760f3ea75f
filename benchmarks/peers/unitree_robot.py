"""Unitree's Python SDK in a Go2's place, for vendor_sdk.py. It runs in the SDK's environment, and knows no ROS.

Orders come on standard input and events leave on standard output, a line of JSON each. It ends with its input.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from itertools import count
from threading import Lock, Thread
from time import monotonic_ns, sleep, time_ns

from cyclonedds.idl import IdlStruct, annotations
from unitree_network import DOMAIN, INTERFACE, require_loopback_only
from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelPublisher
from unitree_sdk2py.go2.sport import sport_api
from unitree_sdk2py.idl import default
from unitree_sdk2py.idl.unitree_go.msg.dds_ import SportModeState_, TimeSpec_, WirelessController_
from unitree_sdk2py.rpc.server import Server
from unitree_sdk2py.rpc.server_base import ServerBase

MOTORS = [f"{leg}_{part}_joint" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
CALLS = {
    getattr(sport_api, f"SPORT_API_ID_{name.upper()}"): name
    for name in ("Damp", "BalanceStand", "StopMove", "StandUp", "Move")
}
LOW_HZ, SPORT_HZ = 500, 300
LYING = 5  # for ever, so that every arming takes the whole way up
CLOCK_BEHIND_NS = 3 * 86400 * 10**9

_telling = Lock()


def tell(**event):
    with _telling:
        print(json.dumps(event), file=sys.__stdout__, flush=True)


def publisher(topic, kind):
    channel = ChannelPublisher(f"rt/{topic}", kind)
    channel.Init()
    return channel


class Stream:
    """One message at a steady rate. ``renew`` gives it its serial number and the robot's time."""

    def __init__(self, topic, message, rate_hz, renew):
        self.is_on, self.sent, self.late_s, self._bytes = False, 0, 0.0, len(message.serialize())
        Thread(target=self._run, args=(publisher(topic, type(message)), message, rate_hz, renew), daemon=True).start()

    def _run(self, channel, message, rate_hz, renew):
        ahead_ns = time_ns() - monotonic_ns() - CLOCK_BEHIND_NS
        for due_ns in count(monotonic_ns(), 10**9 // rate_hz):
            sleep(max(0, due_ns - monotonic_ns()) / 1e9)
            if self.is_on:
                renew(self.sent, due_ns + ahead_ns)
                self.sent += channel.Write(message)
            self.late_s = (monotonic_ns() - due_ns) / 1e9

    def report(self):
        return {"sent": self.sent, "late_s": self.late_s, "bytes": self._bytes}


def set_imu(imu, known):
    imu.quaternion = [known["orientation"][axis] for axis in "wxyz"]
    imu.gyroscope, imu.accelerometer = known["angular_velocity"], known["linear_acceleration"]


def low_state(known):
    state = default.unitree_go_msg_dds__LowState_()
    set_imu(state.imu_state, known)
    state.bms_state.soc = known["battery_percent"]
    for name, motor in zip(MOTORS, state.motor_state, strict=False):
        motor.q, motor.dq, motor.tau_est, motor.temperature = known["motors"][name]

    def renew(serial, robot_ns):
        state.motor_state[MOTORS.index(known["counting_joint"])].tau_est = serial
        state.tick = robot_ns // 10**6 % 2**32

    return Stream("lowstate", state, LOW_HZ, renew)


def shortened(state):
    """As unitree_ros2 defines it: the same type name, without the path."""
    fields = {name: kind for name, kind in SportModeState_.__annotations__.items() if name != "path_point"}

    class Short(IdlStruct, typename=SportModeState_.__idl_typename__):
        __annotations__ = fields

    short = dataclass(annotations.final(annotations.autoid("sequential")(Short)))
    return short(**{name: getattr(state, name) for name in fields})


def sport_state(known, is_short):
    state = default.unitree_go_msg_dds__SportModeState_()
    set_imu(state.imu_state, known)
    state.mode = LYING
    state = shortened(state) if is_short else state
    size = len(state.serialize())

    def renew(serial, robot_ns):
        state.position = [serial * known["step_m"], size * known["step_m"], known["height_m"]]
        state.stamp = TimeSpec_(*divmod(robot_ns, 10**9))

    return Stream("sportmodestate", state, SPORT_HZ, renew)


class Overheard(ServerBase):
    """The SDK shows a handler only the parameter. Beneath its ``Server``, this sees every request whole."""

    is_deaf, parsed = False, None

    def _SetServerRequestHandler(self, serve):
        def overhear(request):
            heard_ns, self.parsed = monotonic_ns(), None
            if not self.is_deaf:
                serve(request)
            api_id = request.header.identity.api_id
            tell(call=CALLS.get(api_id, str(api_id)), request=asdict(request), parsed=self.parsed, heard_ns=heard_ns)

        super()._SetServerRequestHandler(overhear)


class SportServer(Server, Overheard):
    def __init__(self):
        super().__init__(sport_api.SPORT_SERVICE_NAME)
        self.codes = {}
        for api_id, name in CALLS.items():
            self._RegistHandler(api_id, partial(self._answer, name), False)
        self.Start()

    def _answer(self, name, parameter):
        self.parsed = json.loads(parameter)
        return self.codes.get(name, 0), ""


def obey(streams, server=None, remote=None):
    for order in map(json.loads, sys.stdin):
        for name, stream in streams.items():
            stream.is_on = order.get(name, stream.is_on)
        if server:
            server.codes, server.is_deaf = order.get("codes", server.codes), order.get("deaf", server.is_deaf)
        done_ns = monotonic_ns()
        if "remote" in order:
            remote.Write(replace(default.unitree_go_msg_dds__WirelessController_(), **order["remote"]))
        tell(done_ns=done_ns, **{name: stream.report() for name, stream in streams.items()})


def call_as_the_sdk_does(model, twist):
    client = import_module(f"unitree_sdk2py.{model}.sport.sport_client").SportClient()
    client.Init()
    codes = [client.StandUp(), client.BalanceStand(), client.Move(*twist), client.Move(0.0, 0.0, 0.0)]
    tell(codes=[*codes, client.StopMove()])


def main():
    require_loopback_only()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=("robot", "short", "go2", "b2"), help="the last two are the SDK's clients")
    parser.add_argument("known", type=json.loads, help="the values to send")
    options = parser.parse_args()
    role, known = options.role, options.known
    sys.stdout = sys.stderr  # the SDK prints
    ChannelFactoryInitialize(DOMAIN, INTERFACE)
    tell(versions={name: version(name) for name in ("unitree-sdk2py-dimos", "cyclonedds")})
    if role == "robot":
        streams = {"low": low_state(known), "sport": sport_state(known, is_short=False)}
        obey(streams, SportServer(), publisher("wirelesscontroller", WirelessController_))
    elif role == "short":
        obey({"sport": sport_state(known, is_short=True)})
    else:
        call_as_the_sdk_does(role, known["twist"])
        sys.stdin.read()
    os._exit(0)  # the SDK has no way to end its threads


if __name__ == "__main__":
    main()
