"""JSON-RPC over any transport: what is sent, and which request an incoming message answers."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from typing import Any, NamedTuple

from inspector.base.limits import BRACKETS, CHATTER_ENTRIES, JSON_DEPTH
from inspector.client.failures import PastLimit, RunFailed, TimedOut, as_run_failure
from inspector.client.protocol import CLIENT_INFO, LIST_METHODS, META, MODERN, Method, Reply, answer_to
from inspector.client.run_context import Journal
from inspector.surface import jsontext
from inspector.surface.jsontext import Json
from inspector.surface.traffic import Channel, TrafficEntry

_SERVER_REQUESTS = 200
"""A server that asks for more than this is no longer answered."""
_LONGEST_BATCH = 10_000
"""Nothing can interrupt the reading of one."""
_LINGER_SECONDS = 0.1
"""A stream that ends this soon after its answer leaves its socket fit for the next request."""
_METHOD_FIRST = re.compile(r'\{(?:"jsonrpc": ?"2\.0", ?)?"method": ?"([\w/]++)"')


class Outgoing(NamedTuple):
    data: bytes
    method: Method | None
    request_id: int | None


class Connection(ABC):
    transport: str

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.version = MODERN
        """The revision being spoken. It is empty during a legacy handshake."""
        self.unanswered: list[tuple[dict[str, Json], TrafficEntry]] = []
        """Requests from the server, to which a modern client may not respond."""
        self._sent: dict[str, TrafficEntry] = {}
        self._answered: set[str] = set()
        self._waiting: dict[str, asyncio.Future[Reply | RunFailed]] = {}
        self._nameless: list[Reply] = []
        self._notifications_sent = 0
        self._asked = 0
        self._notifications = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._broken: RunFailed | None = None

    @abstractmethod
    async def _deliver(self, message: Outgoing) -> None:
        """Put the message on the wire, and pass whatever comes back to `_receive`."""

    async def close(self, *, hurry: bool = False) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def last_words(self) -> str:
        """What the server last wrote beside its messages."""
        return ""

    async def request(self, method: Method, params: dict[str, Json], seconds: float = 0) -> Reply:
        if self._broken:
            raise self._broken
        number, seconds = len(self._sent) + 1, seconds or self.journal.timeout
        if self.version == MODERN:
            declared = self.journal.declared
            meta = {"protocolVersion": MODERN, "clientInfo": CLIENT_INFO, "clientCapabilities": declared}
            params = {**params, "_meta": {META + key: value for key, value in meta.items()}}
        delivery = self._send(method, params, number)
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Reply | RunFailed] = loop.create_future()
        self._waiting[str(number)] = answer
        try:
            async with asyncio.timeout(seconds):
                reply = await answer
        except TimeoutError:
            if method in LIST_METHODS.values() and (self.transport == "stdio" or self.version != MODERN):
                self._send(Method.CANCELLED, {"requestId": number, "reason": "No answer in time"})
            raise self.silence(method, seconds) from None
        finally:
            self._waiting.pop(str(number), None)
            if not delivery.done():
                loop.call_later(_LINGER_SECONDS, delivery.cancel)
        if isinstance(reply, RunFailed):
            raise reply
        return reply

    async def notify(self, method: Method) -> None:
        await asyncio.wait([self._send(method, {})], timeout=self.journal.timeout)

    def begin_handshake(self) -> None:
        self.version = ""
        self._nameless.clear()
        while self.unanswered:
            self._respond(*self.unanswered.pop(0))

    def silence(self, awaited: str, seconds: float) -> TimedOut:
        return TimedOut(
            "No answer in time",
            f"The server gave no answer to {awaited} within the time limit of {seconds:g} s.",
            "If it is only slow, raise its timeout. Otherwise check that it is an MCP server, and that it "
            "is not waiting for input or a sign-in.",
            self.last_words(),
        )

    def _send(self, method: Method, params: dict[str, Json], number: int | None = None) -> asyncio.Task[None]:
        """The one place that puts a method on the wire. `Method(…)` refuses any outside the closed set."""
        message = {"id": number, "method": Method(method).value, "params": params or None}
        text = _encode({key: value for key, value in message.items() if value is not None})
        channel = Channel.REQUEST if number else Channel.NOTIFICATION
        entry = self.journal.traffic.add(channel, method.value, text, outgoing=True)
        if number:
            self._sent[str(number)] = entry
        else:
            self._notifications_sent += 1
        return self._spawn(self._deliver(Outgoing(text.encode(), method, number)), number)

    def _respond(self, request: dict[str, Json], asked: TrafficEntry) -> None:
        text = _encode(answer_to(request))
        self.journal.traffic.add(Channel.RESPONSE, asked.summary, text, outgoing=True, answers=asked)
        self._spawn(self._deliver(Outgoing(text.encode(), None, None)))

    def _spawn(self, work: Coroutine[Any, Any, None], request_id: int | None = None) -> asyncio.Task[None]:
        """Work in the background. Its failure is that of the request, if it serves one."""

        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                if isinstance(error, PastLimit) or not isinstance(error, RunFailed):
                    self._break(as_run_failure(error))
                else:
                    self._settle(str(request_id), error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finish)
        return task

    def _awaits(self, request_id: int | None) -> bool:
        return str(request_id) in self._waiting

    def _settle(self, key: str, outcome: Reply | RunFailed) -> None:
        if (answer := self._waiting.pop(key, None)) and not answer.done():
            answer.set_result(outcome)

    def _break(self, error: RunFailed) -> None:
        """Fail every request, now and from now on."""
        self._broken = self._broken or error
        for key in list(self._waiting):
            self._settle(key, self._broken)

    def _receive(self, data: bytes, reply_to: int | None = None, status: int = 0) -> bool:
        """Take in one message or batch, and say whether it was one."""
        if len(data) > BRACKETS and data.count(b"{") + data.count(b"[") > BRACKETS:
            raise PastLimit(f"A message holds more than the limit of {BRACKETS:,} opening brackets.")
        flaws = []
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode(errors="replace")
            flaws.append("A message is not valid UTF-8. Its bad bytes are shown as U+FFFD.")
        if text.startswith("\ufeff"):
            flaws.append("A message begins with a byte-order mark, which JSON does not allow.")

        def constant(word: str) -> str:
            flaws.append(f"A message holds {word}, which JSON does not have. It is shown as a string.")
            return word

        try:
            value = jsontext.parse(text.removeprefix("\ufeff"), on_constant=constant)
        except jsontext.NestedTooDeep:
            raise PastLimit(f"A message is nested deeper than the limit of {JSON_DEPTH} levels.") from None
        except ValueError:
            return False
        batch = value if isinstance(value, list) else [value]
        if not batch or not all(map(self._is_message, batch)):
            return False
        if len(batch) > _LONGEST_BATCH:
            raise PastLimit(f"A batch holds more than the limit of {_LONGEST_BATCH:,} messages.")
        for flaw in set(flaws):
            self.journal.problem("invalid-json", flaw)
        for message in batch:
            own_text = text if len(batch) == 1 else jsontext.compact(message)
            if isinstance(message.get("method"), str):
                self._take_call(message, own_text)
            else:
                self._take_answer(message, own_text, reply_to, status)
        return True

    def _take_flood(self, messages: list[bytes]) -> bool:
        """After thousands of notifications, a read that brings only more of them is recorded unparsed."""
        if self._notifications <= CHATTER_ENTRIES or not messages or b'"id"' in b"".join(messages):
            return False
        texts = [message.decode(errors="replace") for message in messages]
        methods = [head[1] for head in map(_METHOD_FIRST.match, texts) if head]
        if len(methods) < len(texts):
            return False
        self.journal.traffic.add_notifications(methods, texts)
        return True

    def _is_message(self, value: Json) -> bool:
        """Servers also log in JSON, so one that lacks `jsonrpc` counts only if it answers a request."""
        if not isinstance(value, dict):
            return False
        return "jsonrpc" in value or (
            _key(value) in self._waiting and ("result" in value or "error" in value)
        )

    def _take_call(self, message: dict[str, Json], text: str) -> None:
        traffic, method = self.journal.traffic, message["method"]
        if message.get("id") is None:
            self._notifications += 1
            traffic.add_unasked(Channel.NOTIFICATION, method, text)
        elif self._asked >= _SERVER_REQUESTS:
            traffic.add_unasked(Channel.REQUEST, method, text)
        else:
            self._asked += 1
            self._count(text)
            entry = traffic.add(Channel.REQUEST, method, text)
            if self.version == MODERN:
                self.unanswered.append((message, entry))
            else:
                self._respond(message, entry)

    def _take_answer(self, message: dict[str, Json], text: str, reply_to: int | None, status: int) -> None:
        reply = Reply(message.get("result"), message.get("error"), status)
        failed = reply.error is not None
        # An error in an HTTP response belongs to that request, whatever id the server made up for it.
        key = str(reply_to) if reply_to and failed else _key(message)
        if not (request := self._sent.get(key)) or key in self._answered:
            self.journal.traffic.add_unasked(Channel.RESPONSE, f"{reply.outline} for no request", text)
            if failed and message.get("id") is None:
                self._take_nameless(reply)
            return
        self._answered.add(key)
        self._count(text)
        summary = f"{request.summary}: {reply.outline}" if failed else request.summary
        self.journal.traffic.add(Channel.RESPONSE, summary, text, answers=request, failed=failed)
        if message.get("jsonrpc") != "2.0":
            self.journal.problem("result-incomplete", 'An answer lacks "jsonrpc": "2.0".')
        self._settle(key, reply)
        self._match_nameless()

    def _take_nameless(self, reply: Reply) -> None:
        if self._notifications_sent:  # Many a server wrongly answers a notification in this way.
            self._notifications_sent -= 1
        elif self._waiting:
            self._nameless.append(reply)
            self._match_nameless()

    def _match_nameless(self) -> None:
        """Errors with a null id go to the waiting requests once there is one for each."""
        if self._nameless and len(self._nameless) >= len(self._waiting):
            for key, reply in zip(list(self._waiting), self._nameless, strict=False):
                self._settle(key, reply)
            self._nameless.clear()

    def _count(self, text: str) -> None:
        if self.transport == "stdio":  # HTTP bodies are counted as they are decompressed.
            self.journal.count_received(len(text))


def _key(message: dict[str, Json]) -> str:
    """Some servers echo the id 1 as "1"."""
    given = message.get("id")
    return str(given) if type(given) in (int, str) else ""


def _encode(message: dict[str, Json]) -> str:
    # A cursor or an id that we echo may hold a lone surrogate, which goes back as its escape.
    return jsontext.compact({"jsonrpc": "2.0", **message}).encode(errors="backslashreplace").decode()
