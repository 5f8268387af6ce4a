"""The job database. Only the API touches it."""

from datetime import UTC, datetime
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import JSON, DateTime, String, Text, create_engine, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

from gcensor_core.errors import FormatError
from gcensor_service.schemas import OPEN_STATES, State


def now() -> datetime:
    """UTC without a zone, which SQLite would drop."""
    return datetime.now(UTC).replace(tzinfo=None)


class Base(DeclarativeBase):
    pass


class JobRecord(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(String(32), primary_key=True)
    name: Mapped[str] = mapped_column(String(64))
    spec: Mapped[dict[str, Any]] = mapped_column(JSON)
    idempotency_key: Mapped[str | None] = mapped_column(String(255), unique=True)
    state: Mapped[State] = mapped_column(String(16), default="queued", index=True)
    error: Mapped[str | None] = mapped_column(Text)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    submitted: Mapped[bool] = mapped_column(default=False)  # Ray has accepted it
    trials_total: Mapped[int]
    seeds_total: Mapped[int]
    experiment_id: Mapped[str | None] = mapped_column(String(64))  # in MLflow
    run_id: Mapped[str | None] = mapped_column(String(64))
    created_at: Mapped[datetime] = mapped_column(DateTime, default=now)
    started_at: Mapped[datetime | None] = mapped_column(DateTime)
    finished_at: Mapped[datetime | None] = mapped_column(DateTime)


class Records:
    def __init__(self, url: str) -> None:
        """Open the database, and make or migrate its tables."""
        self.engine = create_engine(url)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        config = Config()
        config.set_main_option("script_location", f"{__package__}:migrations")
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.engine.begin() as connection:
            revision = MigrationContext.configure(connection).get_current_revision()
            if revision is not None and revision not in known:
                raise FormatError(
                    f"The job database is at revision {revision}, which a newer gcensor wrote. "
                    "Upgrade gcensor."
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def add(self, record: JobRecord) -> JobRecord:
        """The new record, or the one that already holds its idempotency key."""
        try:
            with self._sessions.begin() as session:
                session.add(record)
        except IntegrityError:
            if earlier := self.with_key(record.idempotency_key):
                return earlier
            raise
        return record

    def get(self, job: str) -> JobRecord | None:
        with self._sessions() as session:
            return session.get(JobRecord, job)

    def with_key(self, key: str | None) -> JobRecord | None:
        if key is None:
            return None
        with self._sessions() as session:
            return session.scalar(select(JobRecord).filter_by(idempotency_key=key))

    def oldest_first(self, *states: State) -> list[JobRecord]:
        """The jobs in any of `states`, or all."""
        query = select(JobRecord).order_by(JobRecord.created_at, JobRecord.id)
        with self._sessions() as session:
            return list(
                session.scalars(query.where(JobRecord.state.in_(states)) if states else query)
            )

    def change(self, job: str, only_in: tuple[State, ...] = OPEN_STATES, **values: Any) -> bool:
        """Update a job if it is still in one of these states. So a final state never changes."""
        statement = update(JobRecord).where(JobRecord.id == job, JobRecord.state.in_(only_in))
        with self.engine.begin() as connection:
            return connection.execute(statement.values(values)).rowcount == 1
