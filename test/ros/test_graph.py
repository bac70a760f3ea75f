import os
import signal

import pytest

from programs import UNRULY, as_json, finish, processes_in, saved, scene_file, short_scene, wait_for


def outcomes(out):
    return [episode["outcome"] for episode in saved(out)["episodes"]]


def is_recording(out, episode=0):
    return sum(file.stat().st_size for file in out.glob(f"episode_{episode:04d}/*.mcap")) > 30_000


def test_graph_scores_as_its_bags_and_as_a_run_without_ros(start_graph, tmp_path):
    done = finish(start_graph(episodes=2, seed=7, namespace="lab/dog", out="水 1"))
    assert done.returncode == 0, done.stderr
    assert "2 attempted, 2 counted, 0 excluded: 2 delivered" in done.stdout
    assert (done.stdout + done.stderr).count("the same live and from the bag") == 2
    result = saved(tmp_path / "水 1")
    assert not any(episode["notes"] for episode in result["episodes"])
    assert as_json("score", "水 1", folder=tmp_path) == result
    assert as_json("run", "--episodes", 2, "--seed", 7, folder=tmp_path) == result
    wait_for(lambda: not processes_in(tmp_path), "every process end")


def test_joint_level_agent_does_the_same_over_ros(start_graph, tmp_path):
    assert finish(start_graph(agent=f"{UNRULY}:Crouches", out="o")).returncode == 0
    assert saved(tmp_path / "o") == as_json("run", "--agent", f"{UNRULY}:Crouches", folder=tmp_path)


def test_several_bottles_are_recorded_and_scored(start_graph, tmp_path):
    def second_bottle(scene):
        objects = scene["objects"]
        objects["tea"] = objects["water_bottle"] | {"position": [0.3, 1.7, 0.9]}
        scene["deliveries"] = [{"bottle": "tea"}, {"bottle": "water_bottle"}]

    scene = scene_file(tmp_path, second_bottle)
    assert finish(start_graph(scene=scene, out="o")).returncode == 0
    assert outcomes(tmp_path / "o") == ["delivered"]
    assert saved(tmp_path / "o") == as_json("run", "--scene", scene, folder=tmp_path)


@pytest.mark.parametrize("agent", ["Raises", "Hangs", "Dies", "FailsToReset"])
def test_failing_agent_ends_its_episode_and_the_run_goes_on(start_graph, tmp_path, agent):
    done = finish(start_graph(agent=f"{UNRULY}:{agent}", episodes=3, agent_timeout=2, out="o"))
    assert done.returncode == 0, done.stderr
    assert outcomes(tmp_path / "o") == ["stopped", "agent_error", "stopped"]


@pytest.mark.parametrize(
    ("node", "outcome"),
    [
        ("agent", "agent_error"),
        ("sim_bridge", "harness_error"),
        ("evaluator", "harness_error"),
        ("ros_benchmark_diagnostic", "harness_error"),
    ],
)
def test_dead_node_stops_everything_and_the_bag_so_far_is_kept(start_graph, tmp_path, node, outcome):
    process = start_graph(agent="idle", episodes=2, out="o")
    wait_for(lambda: is_recording(tmp_path / "o"), "some recording")
    os.kill(
        next(pid for pid, line in processes_in(tmp_path).items() if f"dogbench.ros.{node} " in line), signal.SIGKILL
    )
    done = finish(process)
    assert done.returncode == 3
    assert f"the node '{node}' died" in done.stderr
    (episode,) = saved(tmp_path / "o")["episodes"]
    assert (episode["outcome"], node in episode["reason"]) == (outcome, True)
    assert episode["measures"]["duration_s"] > 0.2
    assert as_json("score", "o", folder=tmp_path) == saved(tmp_path / "o")
    wait_for(lambda: not processes_in(tmp_path), "every process end")


def test_ctrl_c_keeps_the_finished_episodes(start_graph, tmp_path):
    process = start_graph(episodes=50, out="o")
    wait_for(lambda: is_recording(tmp_path / "o", 1), "a second episode")
    os.killpg(process.pid, signal.SIGINT)
    done = finish(process)
    assert (done.returncode, "Traceback" in done.stdout + done.stderr) == (130, False)
    assert outcomes(tmp_path / "o")[0] == "delivered"
    assert as_json("score", "o", folder=tmp_path) == saved(tmp_path / "o")


def test_terminated_launcher_leaves_no_node(start_graph, tmp_path):
    process = start_graph(agent="idle", episodes=50, out="o")
    wait_for(lambda: is_recording(tmp_path / "o"), "some recording")
    process.terminate()
    wait_for(lambda: process.poll() is not None and not processes_in(tmp_path), "every process end")
    assert as_json("score", "o", folder=tmp_path)["episodes"][0]["outcome"] == "harness_error"


def test_stalled_recorder_changes_no_result(start_graph, tmp_path):
    process = start_graph(out="o")
    wait_for(lambda: is_recording(tmp_path / "o"), "some recording")
    recorder = next(pid for pid, line in processes_in(tmp_path).items() if "ros.ros_benchmark_diagnostic " in line)
    os.kill(recorder, signal.SIGSTOP)
    unhindered = as_json("run", folder=tmp_path)
    os.kill(recorder, signal.SIGCONT)
    assert finish(process).returncode == 0
    assert saved(tmp_path / "o") == unhindered


def test_two_graphs_at_once_do_not_hear_each_other(start_graph, tmp_path):
    scene = short_scene(tmp_path, 3)
    both = [start_graph(scene=scene, seed=seed, out=f"o{seed}") for seed in (1, 2)]
    assert [finish(process).returncode for process in both] == [0, 0]
    for seed in (1, 2):
        assert saved(tmp_path / f"o{seed}") == as_json("run", "--scene", scene, "--seed", seed, folder=tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [{"scene": "basik"}, {"agent": "no.py:Dog"}, {"episodes": "two"}, {"namespace": "a-b"}, {"domain_id": 5}],
)
def test_bad_input_gets_one_line_and_nothing_is_written(start_graph, tmp_path, arguments):
    done = finish(start_graph(**arguments))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert not list(tmp_path.iterdir())


def test_onboard_agent_senses_the_same_through_standard_messages(start_graph, tmp_path):
    same = {"agent": f"{UNRULY}:Peers", "scene": "crowd", "episodes": 2}
    done = finish(start_graph(**same, conditions="dropped_frames=0.3", out="o"))
    assert done.returncode == 0, done.stderr
    options = [f"--{name}={value}" for name, value in same.items()]
    assert saved(tmp_path / "o") == as_json("run", *options, "--condition=dropped_frames=0.3", folder=tmp_path)
