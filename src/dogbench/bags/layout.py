"""Where each field lies in a serialised message, so that thousands which agree can be read as one array."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype

from dogbench.bags.definitions import TWO_LENGTHS, Definitions

Rows = NDArray[np.uint8]

_CODES = {
    "bool": "u1",
    "byte": "i1",
    "octet": "u1",
    "char": "u1",
    "float32": "f4",
    "float64": "f8",
    **{f"{sign}int{8 * size}": f"{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)},
}
_CDR_HEADER = 4
_MAX_PADDING = 3
_MAX_DEPTH = 32


class MalformedError(Exception):
    """The bytes do not fit the definition."""


class Layout:
    """The fields of one message, by paths such as ``pose.position.x`` and ``name[2]``.

    Another message of the same size has the same layout if its strings and sequence lengths are the same.
    """

    def __init__(self, definitions: Definitions, type_name: str, data: bytes, ros1: bool = False) -> None:
        self.texts: dict[str, str] = {}
        self.lengths: dict[str, int] = {}
        self.numbers: dict[str, tuple[int, np.dtype[Any], int]] = {}
        self.size = len(data)
        self._definitions, self._data, self._ros1 = definitions, data, ros1
        self._skeleton = np.zeros(len(data), dtype=bool)
        self._runs: dict[str, list[tuple[int, np.dtype[Any], int]]] = {}
        self._bytes: dict[tuple[str, ...], tuple[NDArray[np.intp], np.dtype[Any]]] = {}
        self._strings: dict[str, list[str]] = {}
        # For each nested message, which of all numbers are its own: a search for each of many tf links is quadratic.
        self._nested: dict[str, slice] = {}
        if not ros1 and data[:2] not in (b"\x00\x00", b"\x00\x01"):
            raise MalformedError("not plain CDR")
        self._order = "<" if ros1 or data[1] else ">"
        self._steps_left = _MAX_DEPTH * (len(data) + 1)
        self._at = 0 if ros1 else _CDR_HEADER
        self._skeleton[: min(self._at, 2)] = True
        self._walk((Nodetype.NAME, type_name), "", 0)
        if len(data) - self._at > (0 if ros1 else _MAX_PADDING) and type_name != TWO_LENGTHS:
            raise MalformedError("longer than its definition")
        self._in_order = list(self.numbers.values())
        self._columns = columns = np.flatnonzero(self._skeleton)
        stretches = np.split(columns, np.flatnonzero(np.diff(columns) > 4) + 1)
        self._stretches = [(int(part[0]), int(part[-1]) + 1) for part in stretches if len(part)]

    def _claim(self, size: int, count: int = 1) -> int:
        if count and not self._ros1:
            self._at += -(self._at - _CDR_HEADER) % size
        start, self._at = self._at, self._at + size * count
        if self._at > self.size:
            raise MalformedError("shorter than its definition")
        return start

    def _length(self) -> int:
        start = self._claim(4)
        self._skeleton[start : self._at] = True
        return int(struct.unpack_from(f"{self._order}I", self._data, start)[0])

    def _number(self, base: str, path: str, count: int) -> None:
        dtype = np.dtype(self._order + _CODES[base])
        self.numbers[path] = (self._claim(dtype.itemsize, count), dtype, count)

    def _walk(self, node: Any, path: str, depth: int) -> None:
        kind, detail = node
        self._steps_left -= 1
        if self._steps_left < 0:
            raise MalformedError("its definition holds more fields than it has bytes")
        if kind == Nodetype.NAME:
            if detail not in self._definitions or depth > _MAX_DEPTH:
                raise MalformedError(f"no usable definition of {detail}")
            first = len(self.numbers)
            for name, field in self._definitions[detail][1]:
                if not (self._ros1 and name == "structure_needs_at_least_one_member"):
                    self._walk(field, f"{path}.{name}" if path else name, depth + 1)
            self._nested[path] = slice(first, len(self.numbers))
        elif kind != Nodetype.BASE:
            element, count = detail
            count = self.lengths[path] = self._length() if kind == Nodetype.SEQUENCE else count
            if count > self.size:
                raise MalformedError("shorter than its definition")
            if element[0] == Nodetype.BASE and element[1][0] in _CODES:
                self._number(element[1][0], path, count)
            else:
                for index in range(count):
                    self._walk(element, f"{path}[{index}]", depth + 1)
        elif detail[0] == "string":
            start = self._claim(1, self._length())
            self._skeleton[start : self._at] = True
            self.texts[path] = self._data[start : self._at].removesuffix(b"\0").decode(errors="replace")
        elif detail[0] in _CODES:
            self._number(detail[0], path, 1)
        else:
            raise MalformedError(f"unsupported field type {detail[0]}")

    def strings(self, path: str) -> list[str]:
        if path not in self._strings:
            self._strings[path] = [self.texts[f"{path}[{index}]"] for index in range(self.lengths[path])]
        return self._strings[path]

    def runs(self, path: str) -> list[tuple[int, np.dtype[Any], int]]:
        """The numbers at or under that path, as stretches of one type: offset, type and count."""
        if path not in self._runs:
            runs: list[tuple[int, np.dtype[Any], int]] = []
            own = [self.numbers[path]] if path in self.numbers else self._in_order[self._nested.get(path, slice(0))]
            for offset, dtype, count in own:
                if runs and runs[-1][1] == dtype and runs[-1][0] + runs[-1][2] * dtype.itemsize == offset:
                    runs[-1] = (runs[-1][0], dtype, runs[-1][2] + count)
                else:
                    runs.append((offset, dtype, count))
            if not runs:
                raise MalformedError(f"no numeric field {path}")
            self._runs[path] = runs
        return self._runs[path]

    def take(self, rows: Rows, path: str, dtype: Any = np.float64, count: int | None = None) -> NDArray[Any]:
        """The numbers at or under that path, (n, count), from messages (n, size) that have this layout."""
        parts = [
            rows[:, offset : offset + length * stored.itemsize].view(stored).astype(dtype)
            for offset, stored, length in self.runs(path)
        ]
        values = parts[0] if len(parts) == 1 else np.hstack(parts)
        if count not in (None, values.shape[1]):
            raise MalformedError(f"{path} does not hold {count} numbers")
        return values

    def _scattered(self, paths: tuple[str, ...]) -> tuple[NDArray[np.intp], np.dtype[Any]]:
        if paths not in self._bytes:
            runs = [run for path in paths for run in self.runs(path)]
            if any(stored != runs[0][1] for _, stored, _ in runs):
                raise MalformedError(f"{paths[0]} and its neighbours differ in type")
            spans = [np.arange(offset, offset + length * stored.itemsize) for offset, stored, length in runs]
            self._bytes[paths] = np.concatenate(spans), runs[0][1]
        return self._bytes[paths]

    def pick(self, rows: Rows, paths: tuple[str, ...]) -> NDArray[np.float64]:
        """As ``take``, for many scattered fields of one type."""
        places, stored = self._scattered(paths)
        return rows.take(places, axis=1).view(stored).astype(np.float64)

    def put(self, rows: Rows, paths: tuple[str, ...], values: Any) -> None:
        """The reverse of ``pick``."""
        places, stored = self._scattered(paths)
        rows[:, places] = np.array(values, stored, order="C", ndmin=2).view(np.uint8)

    def fits(self, rows: Rows) -> NDArray[np.bool_] | None:
        """Which messages have this layout; ``None`` if all do."""
        # Whole stretches at once, with the padding inside them: much faster, and padding is nearly always constant.
        parts = (
            (rows[:, first:last].view(f"V{last - first}"), self._data[first:last]) for first, last in self._stretches
        )
        if all(theirs.tobytes() == ours * len(rows) for theirs, ours in parts):
            return None
        sample = np.frombuffer(self._data, np.uint8)
        same = (rows[:, self._columns] == sample[self._columns]).all(axis=1)
        return None if same.all() else np.asarray(same)

    def split(self, rows: Rows) -> list[NDArray[np.intp]]:
        """Indices of the messages that agree where this layout has its strings and lengths."""
        keys = np.ascontiguousarray(rows[:, self._columns]).view(f"V{len(self._columns)}").ravel()
        order = np.argsort(keys, kind="stable")
        return list(np.split(order, np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1))


class Layouts:
    """Sorts one topic's messages by layout. A frame id, a joint order or a length may change at any message."""

    def __init__(self, definitions: Definitions, type_name: str, ros1: bool = False) -> None:
        self._type, self._ros1 = (definitions, type_name), ros1
        self._latest: dict[int, Layout] = {}

    def group(self, rows: Rows) -> Iterator[tuple[Layout | None, slice | NDArray[np.intp]]]:
        """Each layout among messages (n, size) with the rows that have it; ``None`` for a malformed row."""
        latest = self._latest.get(rows.shape[1])
        if latest and latest.fits(rows) is None:
            yield latest, slice(None)
            return
        pending = [np.arange(len(rows))]
        while pending:
            index = pending.pop()
            try:
                layout = Layout(*self._type, rows[index[0]].tobytes(), self._ros1)
            except MalformedError:
                yield None, index[:1]
                pending += [index[1:]] * (len(index) > 1)
                continue
            self._latest[rows.shape[1]] = layout
            same = layout.fits(rows[index])
            if same is None:
                yield layout, index
            else:
                yield layout, index[same]
                pending += [index[~same][part] for part in layout.split(rows[index[~same]])]
