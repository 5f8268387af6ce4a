"""What differs between SQLite and Postgres: connecting, and locks."""

import re
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock
from sqlalchemy import Engine, create_engine, event, func, make_url, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, OperationalError

from gcensor_core.base.errors import GcensorError, InputError
from gcensor_service.base.errors import UnavailableError


def connect(url: str) -> Engine:
    """`postgresql://` means psycopg, which is what the extra installs."""
    try:
        address = make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", url))
        if address.get_backend_name() not in ("sqlite", "postgresql"):
            raise ArgumentError
        timeout = {"timeout": 30} if url.startswith("sqlite") else {"connect_timeout": 5}
        engine = create_engine(address, pool_pre_ping=True, connect_args=timeout)
    except (ArgumentError, ValueError):
        cure = "Give postgresql://user:password@host/database, or sqlite:///path."
        raise InputError("GCENSOR_DATABASE_URL", cure) from None
    except ModuleNotFoundError as error:
        raise GcensorError("Postgres needs a driver. Install gcensor[postgres].") from error

    if engine.dialect.name == "sqlite":  # or a deleted row would stay readable in the file
        event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA secure_delete = ON"))

    @event.listens_for(engine, "handle_error")
    def explain(context: ExceptionContext) -> None:
        if isinstance(context.sqlalchemy_exception, OperationalError) and not context.is_pre_ping:
            cause = str(context.original_exception).partition("\n")[0]
            cure = "Check that it runs and has free space."
            raise UnavailableError(f"The job database at {address} failed: {cause}. {cure}")

    return engine


class Locks:
    """Every replica of the API sees them, and a killed one lets go of its own."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._thread_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @contextmanager
    def held(self, name: str) -> Iterator[None]:
        with self._thread_locks[name]:  # threads wait here, where they hold no connection
            if self._engine.dialect.name == "sqlite":
                with FileLock(f"{self._engine.url.database}.{name}.lock"):
                    yield
                return
            with self._engine.begin() as connection:
                key = zlib.crc32(f"gcensor {name}".encode())
                connection.execute(select(func.pg_advisory_xact_lock(key)))
                yield
