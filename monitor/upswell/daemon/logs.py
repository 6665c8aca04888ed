"""Logs: one JSON object a line, on standard error, with no customer's text and no secret."""

import logging
import sqlite3
import threading
import traceback
from pathlib import Path

import structlog
from sqlalchemy.exc import DBAPIError

from upswell.store.state import Overtaken, Rebuilt
from upswell_connectors.errors import InputError

log = structlog.stdlib.get_logger("upswell")

# Kafka's client logs every attempt, and the scheduler every skipped run. The daemon says it once.
_LEVELS = {"upswell": "INFO", "upswell_alerts": "INFO", "kafka": "CRITICAL", "apscheduler": "ERROR"}


def configure() -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*stamps, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler()
    as_json = [formatter.remove_processors_meta, _tame, structlog.processors.JSONRenderer()]
    handler.setFormatter(formatter(foreign_pre_chain=stamps, processors=as_json))  # type: ignore[arg-type]
    logging.basicConfig(handlers=[handler], level="WARNING", force=True)  # httpx logs URLs at INFO
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # the log's own disk may be the full one
    for name, level in _LEVELS.items():
        logging.getLogger(name).setLevel(level)
    threading.excepthook = lambda died: log.error("a thread ended", exc_info=died[:3])


def describe(error: BaseException) -> str:
    """Only errors whose words are known to be safe are quoted. Others are named and placed."""
    cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
    if isinstance(cause, sqlite3.Error) or type(cause).__module__.startswith("psycopg"):
        return "store: " + str(cause).partition("\n")[0]  # later lines quote the row
    if isinstance(cause, InputError | Overtaken | Rebuilt | OSError):
        return str(cause)
    frames = traceback.extract_tb(cause.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(cause).__name__} at {places}"


def _tame(_: object, __: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
    raised = event.pop("exc_info", None)
    if isinstance(raised, tuple) and raised[1]:
        event["error"] = describe(raised[1])
    return event
