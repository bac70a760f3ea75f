"""Writing a bag through ROS's own ``rosbag2_py``."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import rosbag2_py

from dogbench.bags.definitions import type_of, typestore
from dogbench.errors import HarnessError

# rosbag2 cannot be told to flush, and writes a chunk only when it is full. Small ones bound what a crash loses.
_STORAGE = "chunkSize: 16384\ncompression: Zstd\ncompressionLevel: Fast\nnoChunkCRC: false\n"


def is_usable() -> bool:
    """Humble lacks the MCAP plug-in unless it was installed, and stores no message definitions with it."""
    return "mcap" in rosbag2_py.get_registered_writers() and os.environ.get("ROS_DISTRO") != "humble"


class Rosbag2Writer:
    def __init__(self, folder: Path, topics: Mapping[str, str]) -> None:
        if folder.exists():
            raise FileExistsError(17, "exists already", str(folder))
        self._topics, self._writer = topics, rosbag2_py.SequentialWriter()
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as settings:
            settings.write(_STORAGE)
            settings.flush()
            storage = rosbag2_py.StorageOptions(uri=str(folder), storage_id="mcap", storage_config_uri=settings.name)
            self._writer.open(storage, rosbag2_py.ConverterOptions("cdr", "cdr"))
        for number, (role, name) in enumerate(topics.items()):
            digest = typestore().hash_rihs01(type_of(role))
            self._writer.create_topic(rosbag2_py.TopicMetadata(number, name, type_of(role), "cdr", [], digest))

    def write(self, role: str, t_ns: int, data: bytes) -> None:
        try:
            self._writer.write(self._topics[role], data, t_ns)
        except RuntimeError as error:
            raise HarnessError(f"rosbag2 cannot write: {error}") from None

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self._writer.close()
