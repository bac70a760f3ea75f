"""Writing a rosbag2 folder with one MCAP file, without ROS."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import yaml
from mcap.writer import Writer

from dogbench import __version__
from dogbench.bags.definitions import text_of, type_of, typestore

# A killed recorder loses the open chunk, so none stays open for as long as a second.
_FLUSH_NS = 800_000_000
_METADATA_VERSION = 8


class BagWriter(Protocol):
    def __init__(self, folder: Path, topics: Mapping[str, str]) -> None:
        """``topics`` maps roles to absolute names. The folder must not exist."""

    def write(self, role: str, t_ns: int, data: bytes) -> None: ...

    def flush(self) -> None:
        """Hand what can be to the operating system."""

    def close(self) -> None: ...


class McapWriter:
    def __init__(self, folder: Path, topics: Mapping[str, str]) -> None:
        folder.mkdir()
        self._path, self._topics = folder / f"{folder.name}_0.mcap", topics
        self._file = self._path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start("ros2", f"dogbench {__version__}")
        types = dict.fromkeys(map(type_of, topics))
        schemas = {name: self._writer.register_schema(name, "ros2msg", text_of(name).encode()) for name in types}
        self._channels = {
            role: self._writer.register_channel(name, "cdr", schemas[type_of(role)], {"offered_qos_profiles": ""})
            for role, name in topics.items()
        }
        self._counts = dict.fromkeys(topics, 0)
        self._first_ns, self._last_ns, self._flush_at_ns = 2**63, 0, 0

    def write(self, role: str, t_ns: int, data: bytes) -> None:
        self._writer.add_message(self._channels[role], t_ns, data, t_ns)
        self._counts[role] += 1
        if t_ns < self._first_ns:
            self._first_ns = t_ns
        if t_ns > self._last_ns:
            self._last_ns = t_ns
        if t_ns >= self._flush_at_ns:
            self._flush_at_ns = t_ns + _FLUSH_NS
            self.flush()

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]
        first_ns = min(self._first_ns, self._last_ns)
        extent = {"starting_time": {"nanoseconds_since_epoch": first_ns}, "message_count": sum(self._counts.values())}
        extent |= {"duration": {"nanoseconds": self._last_ns - first_ns}}
        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": type_of(role),
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                    "type_description_hash": typestore().hash_rihs01(type_of(role)),
                },
                "message_count": self._counts[role],
            }
            for role, name in self._topics.items()
        ]
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent}],
            "custom_data": None,
            "ros_distro": "",
        }
        text = yaml.dump({"rosbag2_bagfile_information": information}, Dumper=_Dumper, sort_keys=False)
        self._path.with_name("metadata.yaml").write_text(text, encoding="utf-8")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
