"""Decoding in bulk equals rosbags' decoding of one message at a time."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import foreign
from dogbench.bags.batch import Topic, batched
from dogbench.bags.definitions import definitions
from dogbench.bags.layout import Layout, Layouts
from dogbench.bags.reading import read_episode

WIRES = ("little", "big", "ros1")
NUMBERS = ["bool", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
# Few and of like lengths, so that different layouts often have the same size.
TEXTS = st.sampled_from(["", "a", "b", "map", "odom", "base", "送水"])


def values(types, node):
    kind, detail = node
    if kind == Nodetype.NAME:
        return st.builds(types.types[detail], *(values(types, field) for _, field in types.fielddefs[detail][1]))
    if kind == Nodetype.BASE:
        name = detail[0]
        if name in ("string", "bool"):
            return TEXTS if name == "string" else st.booleans()
        if name.startswith("float"):
            return st.floats(width=int(name[5:]))
        return st.integers(int(np.iinfo(name).min), int(np.iinfo(name).max))
    element, count = detail
    sizes = st.just(count) if kind == Nodetype.ARRAY else st.integers(0, 3)
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        seeds = st.lists(values(types, element), min_size=1, max_size=3)
        return st.builds(lambda some, size: np.resize(np.array(some, element[1][0]), size), seeds, sizes)
    return sizes.flatmap(lambda size: st.lists(values(types, element), min_size=size, max_size=size))


def leaves(value, path=""):
    if hasattr(value, "__msgtype__"):
        for name in (name for name in value.__dataclass_fields__ if name != "__msgtype__"):
            yield from leaves(getattr(value, name), f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value if isinstance(value, str) else np.atleast_1d(value).tolist()


def serialised(types, message, wire):
    if wire == "ros1":
        return bytes(types.serialize_ros1(message, message.__msgtype__))
    return bytes(types.serialize_cdr(message, message.__msgtype__, little_endian=wire == "little"))


def assert_decoded_alike(types, name, messages, wire):
    text = types.generate_msgdef(name, ros_version=1 if wire == "ros1" else 2)[0]
    layouts, ours = Layouts(definitions(name, text), name, wire == "ros1"), {}
    for first in range(0, len(messages), 5):
        some = messages[first : first + 5]
        for batch in batched(Topic("/t", name), [0] * len(some), some, first):
            for layout, which in layouts.group(batch.rows):
                columns = {path: layout.take(batch.rows[which], path, kept[1]) for path, kept in layout.numbers.items()}
                for row, place in enumerate(batch.places[which].tolist()):
                    ours[place] = layout.texts | {path: column[row].tolist() for path, column in columns.items()}
    decode = types.deserialize_ros1 if wire == "ros1" else types.deserialize_cdr
    np.testing.assert_equal(ours, {place: dict(leaves(decode(data, name))) for place, data in enumerate(messages)})


@cache
def standard(name, ros1):
    return st.lists(values(foreign.store(ros1), (Nodetype.NAME, name)), min_size=1, max_size=6)


@pytest.mark.parametrize("name", [foreign.ODOMETRY, foreign.JOINTS, foreign.IMU, foreign.TF, foreign.EVENT])
@given(data=st.data(), wire=st.sampled_from(WIRES))
def test_standard_messages_decode_as_in_rosbags_while_layouts_change(name, data, wire):
    types = foreign.store(wire == "ros1")
    messages = [serialised(types, message, wire) for message in data.draw(standard(name, wire == "ros1"))]
    assert_decoded_alike(types, name, messages + messages[::-1], wire)


def texts_of(kinds):
    fields = st.lists(st.tuples(st.sampled_from(kinds), st.sampled_from(["", "", "[]", "[2]"])), min_size=1, max_size=5)
    return fields.map(lambda found: "".join(f"{kind}{shape} f{n}\n" for n, (kind, shape) in enumerate(found)))


@pytest.mark.parametrize("wire", WIRES)
@given(data=st.data(), inner=texts_of([*NUMBERS, "string"]), outer=texts_of([*NUMBERS, *["string", "any/Inner"] * 3]))
def test_messages_of_any_definition_decode_as_in_rosbags(wire, data, inner, outer):
    types = get_typestore(Stores.EMPTY)
    types.register(get_types_from_msg(inner, "any/msg/Inner") | get_types_from_msg(outer, "any/msg/Outer"))
    drawn = data.draw(st.lists(values(types, (Nodetype.NAME, "any/msg/Outer")), min_size=1, max_size=6))
    assert_decoded_alike(types, "any/msg/Outer", [serialised(types, message, wire) for message in drawn] * 2, wire)


@given(st.lists(st.tuples(st.binary(min_size=3, max_size=3), st.integers(0, 3)), min_size=2, max_size=8))
def test_padding_may_hold_anything(fillings):
    types = get_typestore(Stores.EMPTY)
    types.register(get_types_from_msg("string a\nstring b\nuint8 c\nfloat64 d", "any/msg/Padded"))
    clean = serialised(types, types.types["any/msg/Padded"]("odom", "", 7, 1.5), "little")
    assert clean[13:16] + clean[22:28] == bytes(9)
    messages = [clean[:13] + fill + clean[16:22] + fill * 2 + clean[28:] + fill[:tail] for fill, tail in fillings]
    assert_decoded_alike(types, "any/msg/Padded", messages, "little")


def test_byte_order_and_frame_of_the_child_may_change_within_a_bag(tmp_path):
    def varied(number, message):
        decoded = foreign.store().deserialize_cdr(message.cdr, message.type)
        decoded.child_frame_id = ["base", "body", "base_link"][number % 3]
        return replace(message, content=serialised(foreign.store(), decoded, WIRES[number % 2]))

    base = foreign.story().base
    messages = [varied(number, message) for number, message in enumerate(foreign.odometry(base))]
    read = read_episode(foreign.write_mcap(tmp_path / "a.mcap", messages)).base
    np.testing.assert_equal([read.t_ns - foreign.WALL_NS, read.position_m], [base.t_ns, base.position_m])


def test_definition_in_idl_is_understood():
    text = f"{'=' * 80}\nIDL: any/msg/One\nmodule any {{ module msg {{ struct One {{ double x; }}; }}; }};"
    data = b"\0\1\0\0" + np.float64(2.5).tobytes()
    layout = Layout(definitions("any/msg/One", text), "any/msg/One", data)
    assert layout.take(np.frombuffer(data, np.uint8)[None], "x").item() == 2.5
