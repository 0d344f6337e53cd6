"""The connection to Redis: signed entries, and signed messages between the processes.

While Redis does not answer, every call returns at once as if there were no other process.
"""

import contextlib
import logging
import queue
import secrets
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.client import PubSub
from redis.retry import Retry

from clusterdeck.engine.problems import Problem
from clusterdeck.web.team.seal import ForgedError, Pieces, Seal

T = TypeVar("T")

# These quote neither the URL nor redis-py, whose errors can hold a part of the password.
BAD_URL = Problem(
    "The value of --redis is not a Redis URL. Write redis://[:PASSWORD@]HOST:PORT, rediss://... "
    "for TLS, or unix:///PATH, and percent-encode signs such as / and # in the password."
)
NO_ANSWER = Problem(
    "No Redis server answers at the address in --redis. Start it, or check the host and port."
)
REFUSED = Problem(
    "Redis refused the URL in --redis. Check its password and database number, and that its user "
    "may use the keys and channels that start with clusterdeck:."
)

KEPT_SECONDS = 3600
_ANSWER_SECONDS = 1.0
_WRITE_SECONDS = 30.0
# How often Redis is probed, both while it is quiet and while it is away.
_PROBE_SECONDS = 0.5
_MOST_LOST_PROBES = 4
_FAULTS = redis.RedisError, OSError

_log = logging.getLogger(__name__)


class Link:
    def __init__(self, url: str, seal: Seal) -> None:
        self.name = secrets.token_hex(8)
        self.is_up = False
        self.closed = threading.Event()
        self._seal = seal
        self._everyone = f"{seal.namespace}:all"
        self._own = f"{seal.namespace}:{self.name}"
        self._entries = f"{seal.namespace}:result:"
        self._handlers: dict[str, Callable[..., object]] = {
            "question": self._answer,
            "answer": self._receive,
        }
        self._outbox: queue.SimpleQueue[tuple[str, str, object] | None] = queue.SimpleQueue()
        self._questions: dict[str, queue.SimpleQueue[Any]] = {}
        self._noted: set[str] = set()
        try:
            self._quick, self._bulk = _client(url, _ANSWER_SECONDS), _client(url, _WRITE_SECONDS)
            self._subscription = self._subscribe()
        except (ValueError, TypeError):
            raise BAD_URL.error() from None
        except (redis.AuthenticationError, redis.ResponseError):
            raise REFUSED.error() from None
        except _FAULTS:
            raise NO_ANSWER.error() from None

    def on(self, topic: str, handler: Callable[..., object]) -> None:
        """Have `handler` hear the other processes. It must not block.

        The topic "joined" is heard from this process, each time that it connects.
        """
        self._handlers[topic] = handler

    def start(self) -> None:
        self._join()
        for work in self._listen, self._send:
            threading.Thread(target=work, name="redis", daemon=True).start()

    def close(self) -> None:
        self.is_up = False
        self.closed.set()
        self._outbox.put(None)

    def tell(self, topic: str, *arguments: object) -> None:
        """Say something to the other processes, without waiting."""
        if self.is_up:
            self._outbox.put((self._everyone, topic, arguments))

    def ask(self, topic: str, *arguments: object, patience: float) -> Any:
        """The first answer of another process that is not None."""
        number = secrets.token_hex(8)
        answers = self._questions[number] = queue.SimpleQueue()
        try:
            question = self._own, number, topic, arguments
            for _ in range((self._publish(self._everyone, "question", question) or 1) - 1):
                if (answer := answers.get(timeout=patience)) is not None:
                    return answer
        except queue.Empty:
            pass  # A frozen process is still counted as listening.
        finally:
            del self._questions[number]
        return None

    def keys(self) -> list[str]:
        names = self._call(lambda: list(self._quick.scan_iter(self._entries + "*", 10_000)))
        return [name.decode(errors="replace").removeprefix(self._entries) for name in names or ()]

    def read(self, key: str) -> Any:
        name = self._entries + key
        pieces: Any = self._call(lambda: self._quick.lrange(name, 0, -1))
        return self._opened(lambda: self._seal.open(name, pieces)) if pieces else None

    def sealed(self, key: str, value: object) -> Pieces:
        return self._seal.close(self._entries + key, value)

    def write(self, key: str, pieces: Pieces) -> bool:
        name = self._entries + key
        change = self._bulk.pipeline(transaction=True)
        change.delete(name)
        change.rpush(name, *pieces)
        change.expire(name, KEPT_SECONDS)
        return self._call(change.execute) is not None

    def remove(self, keys: list[str]) -> None:
        if keys:
            self._call(lambda: self._bulk.unlink(*(self._entries + key for key in keys)))

    def _call(self, command: Callable[[], T]) -> T | None:
        try:
            return command() if self.is_up else None
        except redis.OutOfMemoryError:
            self._note("Redis is full, so new results are not shared. Give it a maxmemory-policy.")
        except redis.ResponseError as error:
            self._note(f"Redis refused a command ({type(error).__name__}), so less is shared.")
        except _FAULTS:
            self.is_up = False
        return None

    def _opened(self, open_it: Callable[[], T]) -> T | None:
        try:
            return open_it()
        except ForgedError:
            self._note("Redis holds data that is damaged or forged. Such data is not used.")
        except Exception as error:
            self._note(f"What another process wrote could not be loaded ({type(error).__name__}).")
        return None

    def _note(self, warning: str) -> None:
        if warning not in self._noted:
            self._noted.add(warning)
            _log.warning(warning)

    def _publish(self, channel: str, topic: str, arguments: object) -> Any:
        """Gives the number of listeners."""
        message = self._seal.pack(channel, (self.name, topic, arguments))
        return self._call(lambda: self._quick.publish(channel, message))

    def _send(self) -> None:
        while letter := self._outbox.get():
            self._publish(*letter)

    def _subscribe(self) -> PubSub:
        subscription: PubSub = self._quick.pubsub()
        with contextlib.ExitStack() as unless_confirmed:
            unless_confirmed.callback(subscription.close)
            subscription.subscribe(self._everyone, self._own)
            if not all(subscription.get_message(timeout=_ANSWER_SECONDS) for _ in range(2)):
                raise redis.TimeoutError
            unless_confirmed.pop_all()
        return subscription

    def _join(self) -> None:
        self.is_up = True
        self._handlers["joined"]()

    def _listen(self) -> None:
        while True:
            with contextlib.suppress(*_FAULTS), contextlib.closing(self._subscription):
                self._hear_until_lost()
            self.is_up = False
            for client in self._quick, self._bulk:
                client.connection_pool.disconnect(inuse_connections=False)
            if self.closed.is_set():
                return
            _log.warning("Redis does not answer. This process goes on from its own memory.")
            while not self.is_up:
                if self.closed.wait(_PROBE_SECONDS):
                    return
                with contextlib.suppress(*_FAULTS):
                    self._subscription = self._subscribe()
                    self._join()
            _log.warning("Redis answers again, and results are shared.")

    def _hear_until_lost(self) -> None:
        lost_probes = 0
        while self.is_up and lost_probes <= _MOST_LOST_PROBES:
            message = self._subscription.get_message(timeout=_PROBE_SECONDS)
            if message is None:
                lost_probes += 1
                self._outbox.put((self._own, "probe", ()))
            elif message["type"] == "message":
                lost_probes = 0
                self._hear(message["channel"].decode(), message["data"])

    def _hear(self, channel: str, packed: bytes) -> None:
        try:
            if letter := self._opened(lambda: self._seal.unpack(channel, packed)):
                sender, topic, arguments = letter
                if sender != self.name:
                    self._handlers[topic](*arguments)
        except Exception:
            _log.exception("A message from another process could not be handled")

    def _answer(self, channel: str, number: str, topic: str, arguments: tuple[object, ...]) -> None:
        self._outbox.put((channel, "answer", (number, self._handlers[topic](*arguments))))

    def _receive(self, number: str, answer: object) -> None:
        if answers := self._questions.get(number):
            answers.put(answer)


def _client(url: str, seconds: float) -> redis.Redis:
    return redis.Redis.from_url(
        url,
        socket_timeout=seconds,
        socket_connect_timeout=_ANSWER_SECONDS,
        # Each read has to win the GIL back, so a large entry must not take thousands.
        socket_read_size=2**20,
        retry=Retry(NoBackoff(), 0),
    )
