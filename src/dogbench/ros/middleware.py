"""Settings of the DDS layer, which must be made before ``rclpy.init``."""

import os

from dogbench.task import shipped

ANY_LENGTH = shipped.ROOT / "config" / "dds" / "any_length.xml"
_PROFILE_FILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def own_profiles_file() -> str:
    """The user's Fast DDS settings, if any. They may choose the network, so they are never replaced."""
    return next(
        (path for name in _PROFILE_FILES if (path := os.environ.get(name, "")) not in ("", str(ANY_LENGTH))), ""
    )


def accept_any_length() -> None:
    """Cyclone DDS does so by itself, and ignores these."""
    if not own_profiles_file():
        os.environ.update(dict.fromkeys(_PROFILE_FILES, str(ANY_LENGTH)), RMW_FASTRTPS_USE_QOS_FROM_XML="1")
