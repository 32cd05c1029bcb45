"""The log as JSON, an object a line. It holds nothing that a user or a model wrote, and no key."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class _JsonLines(logging.Formatter):
    """Formats a record without a message's arguments or an error's text, which may quote a user."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": "notice" if record.msg == "%s" else str(record.msg).strip(),
        }
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            line["exception"] = record.exc_info[0].__name__
            line["stack"] = [f"{each.filename}:{each.lineno} {each.name}" for each in frames]
        return json.dumps(line | getattr(record, "fields", {}))


def as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    for name in ("ipse", "uvicorn"):
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).propagate = False
    logging.getLogger("ipse.server").setLevel(logging.INFO)


def note(message: str) -> None:
    """Log a message that quotes nobody."""
    logging.getLogger("ipse.server").info(message)
