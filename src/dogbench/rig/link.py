"""The line between the driver and its watchdog: a local socket, which closes the instant that either dies."""

import json
import socket
from typing import Any

from dogbench.errors import InputError

BEAT_TIMEOUT_S = 0.2
_MOST_BYTES = 4096


class Link:
    """``latest`` is the other side's last word, and stays after it has gone."""

    def __init__(self, name: str, is_driver: bool) -> None:
        self._address = f"\0dogbench-driver-{name}"[:100]
        self._peer: socket.socket | None = None
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) if is_driver else None
        self.latest: dict[str, Any] = {}
        self.heard_ns = 0
        if self._listener:
            try:
                self._listener.bind(self._address)
            except OSError:
                raise InputError("another dog_driver is running on this computer, in this ROS domain") from None
            self._listener.listen()
            self._listener.setblocking(False)

    @property
    def is_open(self) -> bool:
        return self._peer is not None

    def _connect(self) -> socket.socket:
        if self._listener:
            peer = self._listener.accept()[0]
            peer.setblocking(False)
            return peer
        peer = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
        if peer.connect_ex(self._address):
            peer.close()
            raise BlockingIOError
        return peer

    def listen(self, now_ns: int) -> None:
        try:
            peer = self._peer = self._peer or self._connect()
            while data := peer.recv(_MOST_BYTES):
                self.latest, self.heard_ns = json.loads(data), now_ns
        except BlockingIOError:
            return
        except ConnectionError:
            pass
        if self._peer:
            self._peer.close()
        self._peer = None

    def say(self, **word: Any) -> None:
        try:
            if self._peer:
                self._peer.send(json.dumps(word).encode())
        except (BlockingIOError, ConnectionError):  # the next listen finds out
            pass

    def silence(self, whose: str, now_ns: int) -> str:
        """Empty while the other side is well."""
        if not self.is_open:
            return f"the {whose} is not running"
        return f"the {whose} has frozen" if now_ns - self.heard_ns > BEAT_TIMEOUT_S * 1e9 else ""
