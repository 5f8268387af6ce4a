"""The database of jobs and dataset versions. Only the API writes to it."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import JSON, DateTime, String, Text, delete, false, func, select, true, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

from gcensor_core.base.errors import FormatError
from gcensor_service.base.paging import Window
from gcensor_service.base.schemas import OPEN_STATES, JobKind, State
from gcensor_service.storage.connection import Locks, connect

LONGEST_NAME = 64


def now() -> datetime:
    """UTC without a zone, which SQLite would drop."""
    return datetime.now(UTC).replace(tzinfo=None)


def _storable(text: str) -> str:
    """An error may quote anything, but Postgres holds no NUL, and neither a lone surrogate."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


class Base(DeclarativeBase):
    pass


class JobRecord(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(String(32), primary_key=True)
    kind: Mapped[JobKind] = mapped_column(String(16), default="train")
    name: Mapped[str] = mapped_column(String(LONGEST_NAME))
    datasets: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)  # their fingerprints
    spec: Mapped[dict[str, Any]] = mapped_column(JSON)
    metric: Mapped[str | None] = mapped_column(Text)
    idempotency_key: Mapped[str | None] = mapped_column(String(255), unique=True)
    state: Mapped[State] = mapped_column(String(16), default="queued", index=True)
    error: Mapped[str | None] = mapped_column(Text)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    deleting: Mapped[bool] = mapped_column(default=False, server_default=false())
    attempt: Mapped[int] = mapped_column(default=1)
    submitted: Mapped[bool] = mapped_column(default=False)  # Ray has accepted this attempt
    crashes: Mapped[int] = mapped_column("mishaps", default=0)  # of drivers, since any progress
    waiting: Mapped[str | None] = mapped_column(Text)
    retry_of: Mapped[str | None] = mapped_column(String(32), unique=True)
    origin: Mapped[str] = mapped_column(String(32))  # the job whose scratch it uses
    owns_scratch: Mapped[bool] = mapped_column(default=True, index=True)  # until deleted or retried
    runs_open: Mapped[bool] = mapped_column(default=False, index=True)  # though it has ended
    trials_done: Mapped[int] = mapped_column(default=0)
    seeds_done: Mapped[int] = mapped_column(default=0)
    nodes_done: Mapped[int] = mapped_column(default=0)
    epochs_done: Mapped[int] = mapped_column(default=0)
    trials_total: Mapped[int] = mapped_column(default=0)
    seeds_total: Mapped[int] = mapped_column(default=0)
    nodes_total: Mapped[int] = mapped_column(default=0)
    experiment_id: Mapped[str | None] = mapped_column(String(64))  # in MLflow
    created_at: Mapped[datetime] = mapped_column(DateTime, default=now, index=True)
    started_at: Mapped[datetime | None] = mapped_column(DateTime)
    finished_at: Mapped[datetime | None] = mapped_column(DateTime)


class DeletedJob(Base):
    """Its id stays, to tell the runs that it has left in MLflow from another deployment's."""

    __tablename__ = "deleted_jobs"

    id: Mapped[str] = mapped_column(String(32), primary_key=True)


class DatasetRecord(Base):
    """A deleted version keeps its row, so that its number is never reused.

    The row loses its profile when the deletion begins, and its fingerprint when the files are gone.
    """

    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(String(LONGEST_NAME), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    fingerprint: Mapped[str] = mapped_column(String(64))
    profile: Mapped[dict[str, Any]] = mapped_column(JSON(none_as_null=True), nullable=True)
    # Null for a version that was stored before options were recorded.
    options: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    kept_options: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    created_at: Mapped[datetime] = mapped_column(DateTime, default=now)

    def __str__(self) -> str:
        return f"{self.name}/{self.version}"


class Database:
    def __init__(self, url: str) -> None:
        """Open the database, and make or migrate its tables."""
        self.engine = connect(url)
        self.locked = Locks(self.engine).held
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        config = Config()
        config.set_main_option("script_location", f"{__package__}:migrations")
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.locked("migration"), self.engine.begin() as connection:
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
                if record.retry_of is not None:
                    retried = update(JobRecord).filter_by(id=record.retry_of)
                    session.execute(retried.values(owns_scratch=False))
        except IntegrityError:
            if earlier := self.with_key(record.idempotency_key):
                return earlier
            raise
        return record

    def get(self, job: str) -> JobRecord | None:
        with self._sessions() as session:  # Postgres raises on a text that it cannot hold
            return session.get(JobRecord, job) if job.isprintable() else None

    def delete_job(self, record: JobRecord) -> None:
        """The job that continues it then continues the one before."""
        with self._sessions.begin() as session:
            session.execute(delete(JobRecord).filter_by(id=record.id))
            later = update(JobRecord).filter_by(retry_of=record.id)
            session.execute(later.values(retry_of=record.retry_of))
            session.merge(DeletedJob(id=record.id))

    def was_deleted(self, job: str) -> bool:
        with self._sessions() as session:
            return job.isprintable() and session.get(DeletedJob, job) is not None

    def jobs(self) -> list[JobRecord]:
        return self._where(true())

    def with_origin(self, origin: str) -> list[JobRecord]:
        """A job and all its retries."""
        return self._where(JobRecord.origin == origin)

    def retry_of(self, job: str) -> JobRecord | None:
        return next(iter(self._where(JobRecord.retry_of == job)), None)

    def continuations(self, jobs: list[str]) -> dict[str | None, str]:
        """For those of these jobs that were retried, the job that continues each."""
        return {record.retry_of: record.id for record in self._where(JobRecord.retry_of.in_(jobs))}

    def with_open_runs(self) -> list[JobRecord]:
        return self._where(JobRecord.runs_open)

    def with_stale_scratch(self, ended_before: datetime) -> list[JobRecord]:
        stale = (JobRecord.state == "succeeded") | (JobRecord.finished_at < ended_before)
        return self._where(JobRecord.owns_scratch & stale)

    def with_key(self, key: str | None) -> JobRecord | None:
        if key is None:
            return None
        with self._sessions() as session:
            return session.scalar(select(JobRecord).filter_by(idempotency_key=key))

    def oldest_first(self, *states: State) -> list[JobRecord]:
        return self._where(JobRecord.state.in_(states))

    def newest_first(self, page: Window) -> list[JobRecord]:
        query = select(JobRecord).order_by(JobRecord.created_at.desc(), JobRecord.id.desc())
        with self._sessions() as session:
            return list(session.scalars(query.offset(page.offset).limit(page.limit)))

    def count_by_state(self) -> Counter[State]:
        query = select(JobRecord.state, func.count()).group_by(JobRecord.state)
        with self._sessions() as session:
            return Counter(dict(session.execute(query).all()))

    def check(self) -> None:
        """Raise if the jobs cannot be read."""
        with self._sessions() as session:
            session.execute(select(JobRecord.id).limit(1))

    def _where(self, condition: Any) -> list[JobRecord]:
        query = select(JobRecord).where(condition).order_by(JobRecord.created_at, JobRecord.id)
        with self._sessions() as session:
            return list(session.scalars(query))

    def change(self, job: str, only_in: tuple[State, ...] = OPEN_STATES, **values: Any) -> bool:
        """Update a job if it is still in one of these states. So a final state never changes."""
        values = {k: _storable(v) if isinstance(v, str) else v for k, v in values.items()}
        statement = update(JobRecord).where(JobRecord.id == job, JobRecord.state.in_(only_in))
        with self.engine.begin() as connection:
            return connection.execute(statement.values(values)).rowcount == 1

    def datasets(self) -> list[DatasetRecord]:
        """By name, then oldest first."""
        query = select(DatasetRecord).where(DatasetRecord.profile.is_not(None))
        with self._sessions() as session:
            return list(session.scalars(query.order_by(DatasetRecord.name, DatasetRecord.version)))

    def add_dataset(self, record: DatasetRecord) -> DatasetRecord:
        """As the next version of its name. If the latest holds the same, that takes its options."""
        query = select(DatasetRecord).filter_by(name=record.name)
        with self._sessions.begin() as session:
            last = session.scalars(query.order_by(DatasetRecord.version.desc())).first()
            if last and (last.fingerprint, last.profile) == (record.fingerprint, record.profile):
                last.options, last.kept_options = record.options, record.kept_options
                return last
            record.version = last.version + 1 if last else 1
            session.add(record)
        return record

    def forget_datasets(self, versions: list[DatasetRecord]) -> None:
        self._change_datasets(versions, profile=None, options=None, kept_options=None)

    def deleted_datasets(self, dataset: str) -> list[DatasetRecord]:
        """The forgotten versions of `name`, or `name/version`, whose files may still be there."""
        begun = DatasetRecord.profile.is_(None) & (DatasetRecord.fingerprint != "")
        with self._sessions() as session:
            found = session.scalars(select(DatasetRecord).where(begun))
            return [record for record in found if dataset in (record.name, str(record))]

    def finish_deleting(self, versions: list[DatasetRecord]) -> None:
        self._change_datasets(versions, fingerprint="")

    def _change_datasets(self, versions: list[DatasetRecord], **values: Any) -> None:
        with self._sessions.begin() as session:
            for record in versions:
                which = {"name": record.name, "version": record.version}
                session.execute(update(DatasetRecord).filter_by(**which).values(values))
