import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogbench.errors import InputError
from dogbench.task import shipped
from dogbench.task.profile import NONE, Profile, load_profile
from dogbench.task.robot import ARM_JOINTS, LEG_JOINTS, load_robot

SHIPPED = shipped.names("profiles")


@pytest.fixture
def profile(tmp_path):
    def loaded(text):
        (tmp_path / "rig.yaml").write_text(f"name: rig\n{text}")
        return load_profile(tmp_path / "rig.yaml")

    return loaded


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_profile_keeps_the_contract(name):
    found = load_profile(name)
    assert (found.name, bool(found.description), "base" in found.topics) == (name, True, True)
    assert Profile.model_validate_json(found.model_dump_json(exclude_none=True)).model_dump() == found.model_dump()
    assert not any(topic.startswith("/") for topic in (*found.topics.values(), *found.sensors.values()))
    assert bool(found.legs) == (found.sensors.get("odometry", NONE) != NONE) == (name != "sim")
    assert not found.robot or load_robot(found.robot).name == found.robot
    named = set(found.joint_names.values())
    assert named & set(LEG_JOINTS) in (set(), set(LEG_JOINTS))
    assert named & set(ARM_JOINTS) == (set(ARM_JOINTS) if found.arm else set())
    assert bool(found.gripper) == bool(found.arm)
    relayed = found.relayed()
    assert not (relayed.frames or relayed.markers or relayed.joint_names or relayed.gripper or relayed.clock)
    assert f"`{name}`" in (shipped.ROOT / "docs" / "profiles.md").read_text(encoding="utf-8")


@given(
    st.sampled_from(SHIPPED), st.dictionaries(st.sampled_from(["base", "imu", "bottle"]), st.sampled_from(["a", NONE]))
)
def test_based_on_changes_only_what_is_given(base, topics):
    was = load_profile(base).model_dump()
    merged = Profile.model_validate({"name": "rig", "based_on": base, "topics": topics}).model_dump()
    assert merged == was | {"name": "rig", "description": "", "topics": was["topics"] | topics}


def test_section_is_merged_unless_it_is_of_another_kind(profile):
    assert profile("based_on: spot\nlegs: {command: slow}").legs.stand == "stand"
    assert profile("based_on: spot\nlegs: {kind: twist_stamped, command: slow}").legs.stand is None


def test_marker_is_replaced_whole(profile):
    markers = profile("based_on: rehearsal\nmarkers: {base: {orientation: [1, 0, 0, 0]}}").markers
    assert (markers["base"].position, markers["base"].yaw, markers["bottle"].position) == ((0, 0, 0), 0, (0, 0, -0.11))


def test_renamed_joint_loses_its_old_name(profile):
    assert profile("based_on: go2_piper\njoint_names: {pan: arm_yaw}").arm_joint_names[:2] == ["pan", "joint2"]


def test_none_removes_a_section_and_an_empty_key_does_not(profile):
    found = profile("based_on: spot\narm: none\ngripper: None\nlegs:")
    assert (found.arm, found.gripper, found.legs) == (None, None, load_profile("spot").legs)


def test_none_is_no_topic_in_any_case(profile):
    found = profile("based_on: go2\ntopics: {imu: None}\nsensors: {points: NONE}")
    assert (found.topics["imu"], found.sensors["points"]) == (NONE, NONE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("based_on: go3", "did you mean 'go2'"),
        ("based-on: go2", "did you mean 'based_on'"),
        ("based_on: go2_piper\ngripper: none", "gripper: missing"),
        ("markers: {base: {yaw: 1, orientation: [0, 0, 0, 1]}}", "not both"),
        ("frames: {mocap: {orientation: [0, 0, 0, 0]}}", "unit quaternion"),
        ("markers: {trunk: {}}", "unknown body"),
        ("reversed_joints: [joint1]", "dogbench's joint names"),
    ],
)
def test_fault_is_named(profile, text, words):
    with pytest.raises(InputError, match=words):
        profile(text)
