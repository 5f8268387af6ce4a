"""The API's log on stderr: a JSON object on each line, or plain lines for a terminal."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from gcensor_service.base.errors import without_passwords
from gcensor_service.base.settings import Settings

request_id = ContextVar[str | None]("request_id", default=None)
EXTRAS = ("job", "method", "path", "route", "status", "seconds")


class _Stderr(logging.Handler):
    """Looks the stream up for each line, as a progress display replaces it for a while."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
        except Exception:
            self.handleError(record)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields(record), default=str)

    def fields(self, record: logging.LogRecord) -> dict[str, Any]:
        trace = record.exc_info and self.formatException(record.exc_info)
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": without_passwords(record.getMessage()),
            "request": request_id.get(),
            **{name: getattr(record, name, None) for name in EXTRAS},
            "traceback": without_passwords(trace) if trace else None,
        }
        return {name: value for name, value in fields.items() if value is not None}


class _Text(_Json):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        ids = "".join(f" ({name} {fields[name]})" for name in ("job", "request") if name in fields)
        head = f"{self.formatTime(record, '%X')} {fields['level']}: {fields['message']}{ids}"
        trace = [f"  {line}" for line in fields.get("traceback", "").splitlines()]
        return "\n".join(map(_printable, [head, *trace]))


def _printable(text: str) -> str:
    """So that a user's text can neither forge a line nor steer the terminal."""
    return "".join(mark if mark.isprintable() else repr(mark)[1:-1] for mark in text)


def set_up_logging(settings: Settings) -> None:
    as_json = settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()
    handler, root = _Stderr(), logging.getLogger()
    handler.setFormatter(_Json() if as_json else _Text())
    root.handlers = [*(h for h in root.handlers if not isinstance(h, _Stderr)), handler]
    level = settings.log_level or ("info" if as_json else "warning")
    logging.getLogger("gcensor_service").setLevel(level.upper())
    mlflow = logging.getLogger("mlflow")  # it comes with a handler and a format of its own
    mlflow.handlers, mlflow.propagate = [], True
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # or a line for each retry in an outage
