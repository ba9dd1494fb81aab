"""Signed deliveries, sent from the test's own thread so that a scenario has one order."""

import contextlib
import hmac
import json
import threading
import uuid
from dataclasses import dataclass, field

from tests.fake_github.records import new_id, now

MOST_ROUNDS = 50


@dataclass(eq=False)
class Delivery:
    event: str
    payload: dict = field(repr=False)
    secret: str = field(repr=False)
    status: int | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def action(self):
        return self.payload["action"]

    @property
    def body(self):
        return json.dumps(self.payload, ensure_ascii=False).encode()

    @property
    def headers(self):
        signature = hmac.new(self.secret.encode(), self.body, "sha256").hexdigest()
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/fake",
            "X-GitHub-Delivery": self.id,
            "X-GitHub-Event": self.event,
            "X-Hub-Signature-256": f"sha256={signature}",
        }


@dataclass
class Attempt:
    """A line of the App's delivery log."""

    delivery: Delivery
    status: int  # 0: no answer
    redelivery: bool
    id: int = field(default_factory=new_id)
    delivered_at: str = field(default_factory=now)


class Outbox:
    def __init__(self):
        self.waiting = []
        self.sent = []
        self.attempts = []
        self.post = None
        self.settle = None
        self._holds = 0
        self._test_thread = threading.current_thread()

    @contextlib.contextmanager
    def holding(self):
        self._holds += 1
        try:
            yield self.waiting
        finally:
            self._holds -= 1
        self.flush()

    def send(self, delivery, post):
        self.sent.append(delivery)
        again, status = delivery.status is not None, 0
        if post:
            status = post(content=delivery.body, headers=delivery.headers).status_code
        delivery.status = status
        self.attempts.append(Attempt(delivery, status, again))

    def flush(self):
        """Send what waits, let the bot work, and repeat for the events that its work caused."""
        if self._holds or threading.current_thread() is not self._test_thread:
            return
        for _ in range(MOST_ROUNDS):
            for _ in range(len(self.waiting)):
                self.send(self.waiting.pop(0), self.post)
            if self.settle:
                self.settle()
            if not self.waiting:
                return
        raise AssertionError(f"The bot keeps answering its own events: {self.waiting}")
