"""One JSON object a line, each with the delivery that it belongs to."""

import json
import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import PurePath

from waveport.github.errors import GitHubError

_subject: ContextVar[Mapping[str, object]] = ContextVar("subject")


@contextmanager
def about(delivery: str, **fields: object) -> Iterator[None]:
    token = _subject.set({"delivery": delivery, **fields})
    try:
        yield
    finally:
        _subject.reset(token)


def describe(error: BaseException) -> str:
    """Any other exception's text may quote a pull request's code, or a credential."""
    return str(error) if isinstance(error, GitHubError) else type(error).__name__


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().strip(),
            **_subject.get({}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = describe(error)
            line["stack"] = [
                f"{'/'.join(PurePath(frame.filename).parts[-3:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(line)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    # DBOS prints in a format of its own unless its logger has a handler.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True
    for name in ("waveport", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
