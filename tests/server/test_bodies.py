import asyncio
import socket
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from litestar import Litestar, get
from litestar.exceptions import HTTPException

from waveport.server import bodies, listening
from waveport.server.bodies import Bodies


async def sent(*chunks, stalls=False):
    for chunk in chunks:
        yield chunk
        await asyncio.sleep(0)
    if stalls:
        await asyncio.Event().wait()


async def outcome(reader, chunks, announced=None):
    try:
        return await reader.read(chunks, announced)
    except HTTPException as refusal:
        assert refusal.headers == {"Connection": "close"}
        return refusal.status_code


def test_stalled_bodies_give_way_to_a_delivery_and_then_run_out_of_time(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_HELD_BYTES", 100)
    monkeypatch.setattr(bodies, "BODY_SECONDS", 0.2)

    async def scenario():
        reader = Bodies()
        stalled = [outcome(reader, sent(bytes(size), stalls=True)) for size in (60, 39)]
        return await asyncio.gather(*stalled, outcome(reader, sent(b"re", b"al")))

    assert asyncio.run(scenario()) == [503, 408, b"real"]


def test_a_body_for_which_there_is_no_room_is_refused_before_it_comes(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_HELD_BYTES", 100)

    async def scenario():
        reader = Bodies()
        return await asyncio.gather(
            outcome(reader, sent(b"a" * 30, b"b" * 30), announced=60),
            outcome(reader, sent(stalls=True), announced=60),
        )

    assert asyncio.run(scenario()) == [b"a" * 30 + b"b" * 30, 503]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.binary(max_size=40), max_size=5), max_size=8))
def test_a_body_comes_whole_or_not_at_all_and_the_bound_holds(senders):
    reader, held = Bodies(), []

    async def watched(chunks):
        async for chunk in sent(*chunks):
            yield chunk
            held.append(sum(len(each.content) for each in reader._readings))

    async def scenario():
        return await asyncio.gather(*(outcome(reader, watched(chunks)) for chunks in senders))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "MAX_HELD_BYTES", 100)
        results = asyncio.run(scenario())
    assert all(got in (503, b"".join(chunks)) for got, chunks in zip(results, senders, strict=True))
    assert max(held, default=0) <= 100 and reader._held == 0


def test_headers_that_never_end_are_hung_up_on_and_a_slow_answer_is_not(monkeypatch):
    monkeypatch.setattr(listening, "HEADER_SECONDS", 0.5)

    @get("/")
    async def slow() -> str:
        await asyncio.sleep(0.8)
        return "done"

    server = listening.http_server(Litestar([slow], logging_config=None))
    with listening.listen("127.0.0.1", 0) as listener:
        address = listener.getsockname()
        stalled, patient = (socket.create_connection(address, timeout=60) for _ in range(2))
        stalled.sendall(b"GET / HTTP/1.1\r\nHost: x\r\n")
        patient.sendall(b"GET / HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with stalled, patient:
                assert stalled.recv(100) == b""
                assert patient.makefile("rb").read().endswith(b"done")
        finally:
            server.should_exit = True
            thread.join()
