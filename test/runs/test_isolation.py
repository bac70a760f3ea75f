import pytest

from dogbench.errors import InputError
from dogbench.ros.graph import SIM_DOMAINS, isolating_environment


def test_simulation_leaves_a_robots_domain_and_peers_behind(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    monkeypatch.delenv("ROS_DISTRO", raising=False)
    environment = isolating_environment(None)
    assert int(environment["ROS_DOMAIN_ID"]) in SIM_DOMAINS
    assert (environment["ROS_AUTOMATIC_DISCOVERY_RANGE"], environment["ROS_STATIC_PEERS"]) == ("LOCALHOST", "")


def test_domain_in_use_is_not_given_out_again(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    first, second = isolating_environment(None), isolating_environment(None)
    assert (first["ROS_DOMAIN_ID"] != second["ROS_DOMAIN_ID"], first["ROS_LOCALHOST_ONLY"]) == (True, "1")
    with pytest.raises(InputError, match="another simulation"):
        isolating_environment(int(first["ROS_DOMAIN_ID"]))
