"""The doctor's judging, on the emulator's messages for a dog that stands still, without ROS."""

import math
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dogbench.bags.packer import header, restamped, serialise, stamp_of
from dogbench.rig import sport
from dogbench.rig.checkup.network import Endpoint, Network, command_services, command_topics
from dogbench.rig.checkup.report import examine
from dogbench.rig.checkup.settings import Middleware
from dogbench.rig.sampler import Sampler
from dogbench.rig.setups import rig_setups
from dogbench.rig.telemetry import Telemetry
from dogbench.ros.graph import SIM_DOMAINS, on_this_host
from dogbench.ros.middleware import ANY_LENGTH
from dogbench.sim.backend import State, Touches
from dogbench.task.profile import Profile, load_profile
from dogbench.task.robot import JOINTS
from programs import dogbench

REHEARSAL = load_profile("rehearsal")
BASE, BOTTLE, ARM, REQUEST = "/mocap/dog/pose", "/mocap/bottle/pose", "/joint_states_single", "/api/sport/request"
TICK_NS, HOST_NS, WARM_NS = 20_000_000, 1_800_000_000 * 10**9, 200_000_000
STANDING, RESTING = (2.0, 0.9, 0.32, 0, 0, 0, 1), (0.8, 2.48, 0.82, 0, 0, 0, 1)
CYCLONE = Middleware("rmw_cyclonedds_cpp", 0, False, {}, "", ANY_LENGTH)
NOISE = np.random.default_rng(0)


def varied(**sections):
    return Profile.model_validate({"name": "varied", "based_on": "rehearsal", **sections})


def rolled(pose, degrees):
    half = math.radians(degrees) / 2
    return (*pose[:3], math.sin(half), 0, 0, math.cos(half))


def listen(profile=REHEARSAL, scene="lab", base=STANDING, bottle=RESTING, link=None, shake_m=0.0, **told):
    """``link`` gives, for a topic, a time and a message, when and as what it arrives; or nothing, if it is lost."""
    sampler, telemetry = (
        Sampler(rig_setups(profile, scene, "go2_piper", "real").unvaried),
        Telemetry(REHEARSAL, 1, [0] * 6),
    )
    vars(telemetry).update(told)
    touches, waiting = Touches([1.0] * 4, [0.0], 0, 0, 0, 0), []
    for now_ns in range(TICK_NS, WARM_NS + 15 * 10**8, TICK_NS):
        shaken = (*(bottle[:3] + NOISE.normal(0, shake_m, 3)), *bottle[3:])
        state = State(base, [0.0] * 6, [0.0] * 3, [[0.1] * len(JOINTS)] * 3, [shaken], touches)
        for topic, t_ns, data in telemetry.between(state, state, now_ns):
            if topic in sampler.uses and (sent := link(topic, t_ns, data) if link else (t_ns, data)):
                waiting.append((topic, *sent))
        for topic, type_name in telemetry.types.items():
            if due := [data for name, t_ns, data in waiting if name == topic and t_ns <= now_ns]:
                sampler.feed(topic, type_name, due, HOST_NS + now_ns)
        waiting = [message for message in waiting if message[1] > now_ns]
        sampler.polled(HOST_NS + now_ns)
        if now_ns == WARM_NS:
            sampler.begin(HOST_NS + now_ns)
    return sampler


def only(wanted, change):
    return lambda topic, t_ns, data: change(t_ns, data) if topic == wanted else (t_ns, data)


def stall(seconds):
    begin_ns, end_ns = 5 * 10**8, 5 * 10**8 + round(seconds * 1e9)
    return lambda t_ns, data: (end_ns if begin_ns < t_ns < end_ns else t_ns, data)


def at_speed(share):
    return lambda t_ns, data: (t_ns, restamped(data, 10**12 + round(share * t_ns)))


def arm_named(names, angle=0.0):
    return lambda t_ns, data: (
        t_ns,
        serialise(
            "sensor_msgs/msg/JointState",
            {"header": header(stamp_of(data)), "name": names, "position": [angle] * len(names)},
        ),
    )


@pytest.fixture(scope="module")
def well():
    return listen()


def judged(sample, middleware=CYCLONE, inputs=None, prefix="/dogbench/", out=Path(), **seen):
    takers = {topic: [Endpoint("/robot", kind)] for topic, kind in command_topics(sample.profile).items()}
    network = Network(services=command_services(sample.profile), probe="")
    network = replace(network, **seen | {"subscribers": takers | seen.get("subscribers", {})})
    return examine(sample, network, middleware, inputs or {}, prefix, out)


def faults(report):
    assert all(bool(check.advice) == (check.verdict != "ok") for check in report.checks)
    amiss = [check for check in report.checks if check.verdict != "ok" and check.name != "disk"]
    return {check.name: f"{check.verdict}: {check.finding}; {check.advice}" for check in amiss}


def assert_fault(report, name, verdict, words):
    found = faults(report)
    assert found.get(name, "").startswith(verdict) and words in found[name], found
    assert report.has_failed or verdict != "failed"


def measured(report):
    return {name: metric.by for name, metric in report.metrics.items() if metric.by != "sensors"}


def test_sound_rig_passes_although_its_clocks_are_days_off(well):
    report = judged(well, inputs={"reference": {"base", "legs", "arm", "bottle"}})
    assert faults(report) == {}
    assert all("days" in check.finding for check in report.checks if check.name.startswith("clock"))
    assert measured(report) == {"collision_safety": "referee"}


def test_short_stalls_and_a_poor_crystal_pass():
    assert faults(judged(listen(link=lambda _, t_ns, data: stall(0.1)(t_ns, data)))) == {}
    assert faults(judged(listen(link=only(BASE, at_speed(1.0002))))) == {}


PIPER = [f"joint{number}" for number in range(1, 7)]


@pytest.mark.parametrize(
    ("heard", "name", "verdict", "words"),
    [
        ({"link": only(BASE, lambda *_: None)}, f"topic {BASE}", "failed", "nothing came"),
        ({"link": only(ARM, lambda t_ns, data: (t_ns, data[:30]))}, f"topic {ARM}", "failed", "cannot be decoded"),
        ({"link": only(ARM, arm_named(["a", *PIPER[1:], "gripper"]))}, "joints", "failed", "arm_yaw"),
        ({"link": only(ARM, arm_named(PIPER))}, "joints", "failed", "gripper"),
        ({"link": only(ARM, arm_named([*PIPER, "gripper"], math.nan))}, "joints", "failed", "joint_names"),
        ({"link": only(BASE, stall(0.18))}, "rate base", "warning", "stops at 0.25 s"),
        ({"link": only(ARM, stall(0.24))}, "rate arm", "failed", "stops at 0.25 s"),
        ({"link": only(BOTTLE, stall(0.6))}, "rate bottle", "failed", "allows 0.5 s"),
        ({"link": only(BASE, lambda t, data: not t % 10**8 and (t, data))}, "rate base", "warning", "from 19 Hz"),
        ({"link": only(BASE, at_speed(0.9))}, "clock base", "failed", "0.90 times"),
        ({"link": only(BASE, at_speed(2))}, "clock base", "failed", "2.00 times"),
        ({"link": only(ARM, at_speed(0))}, "clock arm", "failed", "stand still"),
        ({"link": only(BASE, lambda t, data: (t, restamped(data, 0)))}, "clock base", "warning", "no stamps"),
        ({"bottle": (math.nan, *RESTING[1:])}, "rate bottle", "failed", "none holds a bottle pose"),
        ({"battery_percent": 9}, "battery", "failed", "9%"),
        ({"battery_percent": 25}, "battery", "warning", "25%"),
        ({"profile": varied(sensors={"battery": "none"})}, "battery", "warning", "not known"),
        ({"motors_c": 91}, "motors", "failed", "91 °C"),
        ({"base": rolled(STANDING, 40)}, "tilt", "failed", "40°"),
        ({"base": (5.0, *STANDING[1:])}, "robot", "failed", "outside"),
        ({"bottle": (3.2, *RESTING[1:])}, "place bottle", "failed", "not over water_source"),
        ({"bottle": (0.8, 2.48, 0.93, 0, 0, 0, 1)}, "place bottle", "failed", "+110 mm"),
        ({"bottle": rolled(RESTING, 90)}, "place bottle", "failed", "tilted 90°"),
        ({"profile": REHEARSAL.model_copy(update={"frames": {}})}, "place bottle", "failed", "survey"),
        ({"shake_m": 0.005}, "noise bottle", "failed", "mm rms"),
        ({"scene": ""}, "scene", "warning", "--scene"),
        ({"profile": varied(legs="none")}, "command", "warning", "only be observed"),
    ],
)
def test_fault_in_the_data_is_named(heard, name, verdict, words):
    assert_fault(judged(listen(**heard)), name, verdict, words)


def request_taker(**fields):
    return {"subscribers": {REQUEST: [Endpoint(**{"node": "", "type": "unitree_api/msg/Request"} | fields)]}}


def sender(topic, *nodes, kind="geometry_msgs/msg/PoseStamped"):
    return {"publishers": {topic: [Endpoint(node, kind) for node in nodes]}}


@pytest.mark.parametrize(
    ("seen", "name", "verdict", "words"),
    [
        ({"faults": {BASE: "nobody publishes it"}}, f"topic {BASE}", "failed", "start what publishes it"),
        ({"faults": {BASE: "cannot be imported"}} | sender(BASE, "/a"), f"topic {BASE}", "failed", "source"),
        ({"faults": {"/wirelesscontroller": "nobody"}}, "topic /wirelesscontroller", "warning", "will not stop"),
        (sender(BASE, "/a", "/b"), f"topic {BASE}", "warning", "/a, /b"),
        ({"subscribers": {REQUEST: []}}, f"command {REQUEST}", "failed", "nothing subscribes"),
        (request_taker(node="/rosbag2_recorder"), f"command {REQUEST}", "failed", "nothing subscribes"),
        (request_taker(type="std_msgs/msg/Bool"), f"command {REQUEST}", "failed", "takes std_msgs/msg/Bool"),
        (request_taker(demands=("a deadline",)), f"command {REQUEST}", "failed", "demands a deadline"),
        ({"probe": None}, "sport API", "failed", "not asked"),
        ({"probe": sport.failure(sport.Call.Version, 4202)}, "sport API", "failed", "sport mode"),
        ({"probe": sport.failure(sport.Call.Version, 3203)}, "sport API", "warning", "does answer"),
        (sender(REQUEST, "/teleop"), "bypass", "failed", "/teleop publishes"),
        (sender("/lowcmd", "/policy"), "bypass", "failed", "/policy publishes /lowcmd"),
        (sender("/enable_flag", "/other/dog_driver"), "bypass", "failed", "--namespace"),
        (sender("/joint_ctrl_single", ""), "bypass", "warning", "no ROS node"),
        ({"players": ["the node sim_bridge"]}, "simulation", "failed", "sim_bridge"),
    ],
)
def test_fault_on_the_network_is_named(well, seen, name, verdict, words):
    assert_fault(judged(well, **seen), name, verdict, words)


def test_our_gate_and_the_dogs_own_applications_are_no_bypass(well):
    ours = sender(REQUEST, "", "/dogbench/dog_driver", "/dogbench/watchdog", "/dogbench_doctor")["publishers"]
    assert faults(judged(well, publishers=ours | sender("/lowcmd", "")["publishers"])) == {}


def test_twist_dog_needs_its_services_and_a_namespace():
    sample = listen(varied(legs={"kind": "twist", "command": "cmd_vel", "stop": "halt"}))
    assert faults(judged(sample)) == {}
    assert_fault(judged(sample, services=[]), "service /halt", "failed", "nobody offers")
    assert_fault(judged(sample, prefix="/"), "bypass", "failed", "no gate")


def test_camera_must_deliver_its_type():
    sample = listen(varied(sensors={"color": "eye"}))
    assert faults(judged(sample, views=["color"])) == {}
    assert_fault(judged(sample), "sensor color", "warning", "no publisher")
    assert_fault(judged(sample, **sender("/eye", "/a")), "sensor color", "warning", "must be sensor_msgs/msg/Image")
    silent = sender("/eye", "/a", kind="sensor_msgs/msg/Image")
    assert_fault(judged(sample, **silent), "sensor color", "warning", "nothing came")


def test_touched_remote_fails():
    sample, kind = listen(), "unitree_go/msg/WirelessController"
    sample.feed("/wirelesscontroller", kind, [serialise(kind, {"ly": 0.5})], sample.ended_ns)
    assert_fault(judged(sample), "remote", "failed", "touched")


def test_middleware_that_may_not_reach_the_robot(well):
    deaf, local = listen(link=lambda *_: None), replace(CYCLONE, environment={"ROS_LOCALHOST_ONLY": "1"})
    simulated = replace(local, rmw="rmw_fastrtps_cpp", domain=85, is_simulations=True)
    assert_fault(judged(well, replace(CYCLONE, rmw="rmw_fastrtps_cpp")), "middleware", "warning", "cyclonedds")
    assert_fault(judged(well, simulated), "domain", "failed", "simulations")
    assert faults(judged(well, simulated, nodes=["/dogbench/emulator"])) == {}
    assert_fault(judged(deaf, replace(CYCLONE, domain=7)), "domain", "failed", "Unitree is in 0")
    assert_fault(judged(well, local), "discovery", "warning", "ROS_LOCALHOST_ONLY")
    assert_fault(judged(deaf, local), "discovery", "failed", "unset")


def test_own_fast_dds_file_must_have_our_settings(well, tmp_path):
    path, ours = tmp_path / "own.xml", ANY_LENGTH.read_text()

    def report(text, from_xml="1"):
        path.write_text(text)
        environment = {"RMW_FASTRTPS_USE_QOS_FROM_XML": from_xml}
        return judged(well, replace(CYCLONE, rmw="rmw_fastrtps_cpp", own_file=str(path), environment=environment))

    assert "Fast DDS profiles" not in faults(report(ours.replace("dogbench_", "mine_")))
    assert_fault(report(ours.replace("DYNAMIC_REUSABLE", "PREALLOCATED")), "Fast DDS profiles", "failed", "Memory")
    assert_fault(report(ours, from_xml=""), "Fast DDS profiles", "failed", "lacks RMW_FASTRTPS_USE_QOS_FROM_XML")
    assert_fault(report("<profiles>"), "Fast DDS profiles", "failed", "cannot be read")


def test_disk_must_be_a_folder_with_room(well, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "not a folder" in judged(well, out=tmp_path / "file" / "run").checks[-1].finding
    verdicts = []
    for free in (10**7, 5 * 10**8, 10**11):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        verdicts.append(judged(well, out=tmp_path / "new" / "run").checks[-1].verdict)
    assert verdicts == ["failed", "warning", "ok"]


def test_rig_without_a_tracker_needs_a_referee_and_a_blind_agent():
    report = judged(
        listen(load_profile("go2_piper")), inputs={"seeing": {"bottle"}, "blind": {"base"}}, views=["points"]
    )
    assert list(faults(report)) == ["agent seeing"]
    assert measured(report) == dict.fromkeys(("task_complete", "grasp_success", "collision_safety"), "referee")


def test_metrics_that_nothing_can_measure_say_why():
    slow = only(BASE, lambda t_ns, data: not t_ns % 10**8 and (t_ns, data))
    metrics = judged(listen(varied(topics={"joints": "lowstate"}, arm="none"), link=slow)).metrics
    assert metrics["motion_smoothness"].by == metrics["energy_efficiency"].by == "nothing"
    assert "10.0 Hz" in metrics["motion_smoothness"].why and "arm_elbow" in metrics["energy_efficiency"].why
    assert "frames disagree" in judged(listen(bottle=(3.2, *RESTING[1:]))).metrics["task_complete"].why


def test_names_from_the_network_cannot_drive_the_terminal(well, capsys):
    judged(well, **sender(REQUEST, "/\x1b[2J[bold]")).show()
    out = capsys.readouterr().out
    assert "\x1b" not in out and "[bold]" in out and "FAILED bypass: stop it" in out


@pytest.mark.parametrize(
    ("words", "blamed"),
    [
        (["--profile", "go3"], "go3"),
        (["--seconds", "nan"], "seconds"),
        (["--namespace", "a b"], "namespace"),
        (["--scene", "lab", "--agent", "nobody"], "nobody"),
        (["--profile", "spot"], "robot"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, words, blamed):
    for name, value in ({"ROS_DOMAIN_ID": str(SIM_DOMAINS[-1])} | on_this_host()).items():
        monkeypatch.setenv(name, value)
    done = dogbench("doctor", *words, folder=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1) and blamed in done.stderr
