from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.client.failures import MessageTooLarge
from inspector.client.framing import Event, Events, Lines


def cut(data, places):
    edges = [0, *sorted(place % (len(data) + 1) for place in places), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


def fed(decoder, pieces):
    return [each for piece in pieces for each in decoder.feed(piece)]


cuts = st.lists(st.integers(0, 500))
stream_parts = st.sampled_from(
    [
        b"data:",
        b"data",
        b"event: x",
        b"id:7",
        b"retry:",
        b":",
        b" ",
        b"9",
        b"\r",
        b"\n",
        b"\xef\xbb\xbf",
        b"\0",
    ]
)


@given(st.text("a\n\r\u2028\x85").map(str.encode), cuts)
def test_lines_end_at_lf_alone_however_they_are_cut(data, places):
    lines = Lines()
    assert [*fed(lines, cut(data, places)), lines.flush()] == data.split(b"\n")


@given(st.lists(stream_parts, max_size=40).map(b"".join), cuts)
def test_events_do_not_depend_on_the_cuts(data, places):
    whole, pieces = Events(), Events()
    assert fed(pieces, cut(data, places)) == whole.feed(data)
    assert (pieces.last_id, pieces.retry_seconds) == (whole.last_id, whole.retry_seconds)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_events_cut_at_every_byte(end):
    stream = (
        "\ufeffid: 1\nretry: 500\ndata:\n\n: ping\n\nevent: endpoint\ndata: /a\n\n"
        "data:a\u2028b\ndata:  c\nid: 2\n\nid: 3\ndata: unfinished\n"
    ).encode()
    events = Events()
    found = fed(events, [bytes([byte]) for byte in stream.replace(b"\n", end)])
    assert found == [Event(b"endpoint", b"/a"), Event(b"message", "a\u2028b\n c".encode())]
    assert (events.last_id, events.retry_seconds) == (b"2", 0.5)


def test_a_line_may_reach_the_limit_and_not_pass_it():
    lines = Lines(limit=4)
    assert fed(lines, [b"ab", b"cd\nabcd"]) == [b"abcd"]
    with pytest.raises(MessageTooLarge):
        lines.feed(b"e\n")


@pytest.mark.parametrize("piece", [b"data: abc\n", b"abc", b"\n\n\n"])
def test_an_endless_event_is_refused(piece):
    with pytest.raises(MessageTooLarge):
        fed(Events(limit=100), [piece] * 50)
