"""Serialising messages: any one through rosbags, and a stream that differs only in its numbers much faster."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from dogbench.bags.definitions import definitions, typestore
from dogbench.bags.layout import Layout

STAMP = struct.Struct("<iI")
_STAMP_OFFSET = 4


def _built(node: Any, value: Any) -> Any:
    kind, detail = node
    if kind == Nodetype.NAME:
        fields = typestore().fielddefs[detail][1]
        return typestore().types[detail](*(_built(field, (value or {}).get(name)) for name, field in fields))
    if kind == Nodetype.BASE:
        return value if value is not None else "" if detail[0] == "string" else 0
    element, count = detail
    items = [_built(element, item) for item in (value if value is not None else [None] * count)]
    return np.array(items, element[1][0]) if element[0] == Nodetype.BASE and element[1][0] != "string" else items


def serialise(type_name: str, fields: Mapping[str, Any]) -> bytes:
    """Nested mappings give the fields; those left out are zero or empty."""
    definitions(type_name, "")  # loads a vendor's type
    return bytes(typestore().serialize_cdr(_built((Nodetype.NAME, type_name), fields), type_name, little_endian=True))


def header(t_ns: int, frame: str = "") -> dict[str, Any]:
    return {"stamp": dict(zip(("sec", "nanosec"), divmod(t_ns, 10**9), strict=True)), "frame_id": frame}


def stamp_bytes(t_ns: int) -> bytes:
    return STAMP.pack(*divmod(t_ns, 10**9))


def stamp_of(data: bytes) -> int:
    """Of a little-endian message that begins with a header."""
    sec, nanosec = STAMP.unpack_from(data, _STAMP_OFFSET)
    return int(sec * 10**9 + nanosec)


def restamped(data: bytes, t_ns: int) -> bytes:
    return data[:_STAMP_OFFSET] + stamp_bytes(t_ns) + data[_STAMP_OFFSET + STAMP.size :]


class Packer:
    """Messages like ``template``, with a new stamp and new float64 values at each of ``paths``."""

    def __init__(self, type_name: str, template: Mapping[str, Any], paths: Sequence[str]) -> None:
        data = serialise(type_name, template)
        layout = Layout(definitions(type_name, ""), type_name, data)
        self._buffer = bytearray(data)
        self._fields = []
        for path in paths:
            ((offset, _, count),) = layout.runs(path)
            self._fields.append((struct.Struct(f"<{count}d").pack_into, offset))

    def __call__(self, stamp: bytes, *values: Sequence[float]) -> bytes:
        buffer = self._buffer
        buffer[_STAMP_OFFSET : _STAMP_OFFSET + 8] = stamp
        for (pack_into, offset), numbers in zip(self._fields, values, strict=True):
            pack_into(buffer, offset, *numbers)
        return bytes(buffer)
