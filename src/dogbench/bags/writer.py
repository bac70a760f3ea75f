"""Writing a rosbag2 folder with one MCAP file, without ROS."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, Protocol

import yaml
from mcap.records import Channel, Schema

from dogbench.bags.definitions import text_of, type_of, typestore
from dogbench.bags.mcap_stream import McapStream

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
        types = {name: number for number, name in enumerate(dict.fromkeys(map(type_of, topics)), start=1)}
        self._channels = {role: number for number, role in enumerate(topics, start=1)}
        schemas = [
            Schema(id=n, name=name, encoding="ros2msg", data=text_of(name).encode()) for name, n in types.items()
        ]
        fixed: dict[str, Any] = {"message_encoding": "cdr", "metadata": {"offered_qos_profiles": ""}}
        channels = [
            Channel(id=number, topic=topics[role], schema_id=types[type_of(role)], **fixed)
            for role, number in self._channels.items()
        ]
        self._stream, self._flush_at_ns = McapStream(self._file, schemas, channels), 0

    def write(self, role: str, t_ns: int, data: bytes) -> None:
        self._stream.add(self._channels[role], t_ns, data)
        if t_ns >= self._flush_at_ns:
            self._flush_at_ns = t_ns + _FLUSH_NS
            self.flush()

    def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        with self._file:
            self._stream.finish()
        (first_ns, last_ns), counts = self._stream.span_ns, self._stream.counts
        extent = {"starting_time": {"nanoseconds_since_epoch": first_ns}, "message_count": sum(counts.values())}
        extent |= {"duration": {"nanoseconds": last_ns - first_ns}}
        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": type_of(role),
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                    "type_description_hash": typestore().hash_rihs01(type_of(role)),
                },
                "message_count": counts[self._channels[role]],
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
            "files": [{"path": self._path.name, **deepcopy(extent)}],
            "custom_data": None,
            "ros_distro": "",
        }
        text = yaml.dump(
            {"rosbag2_bagfile_information": information},
            Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),
            sort_keys=False,
        )
        self._path.with_name("metadata.yaml").write_text(text, encoding="utf-8")
