import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from gcensor_core.base.errors import FormatError
from gcensor_service.storage.database import Base, Database, JobRecord

STORED = Path(__file__).parents[2] / "stored/v1"


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path / 'jobs.db'}"


def test_the_migrations_make_the_tables_that_the_code_expects(url):
    with Database(url).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_final_state_never_changes_and_survives_reopening(url):
    database = Database(url)
    database.add(JobRecord(id="a", origin="a", name="n", spec={}, trials_total=0, seeds_total=1))
    assert database.change("a", state="cancelled")
    assert not database.change("a", state="succeeded")
    assert Database(url).get("a").state == "cancelled"


def test_a_newer_database_asks_for_an_upgrade(url):
    with Database(url).engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(FormatError, match="Upgrade gcensor"):
        Database(url)


def test_a_field_whose_column_has_another_name_can_be_changed(url):
    database = Database(url)
    database.add(JobRecord(id="a", origin="a", name="n", spec={}))
    assert database.change("a", crashes=2) and database.get("a").crashes == 2


def test_the_first_revision_is_migrated_with_its_jobs_and_datasets(url, tmp_path):
    shutil.copy(STORED / "jobs.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "jobs.db")) as first:
        kinds = dict(first.execute("SELECT id, kind FROM jobs"))
        [[count]] = first.execute("SELECT count(*) FROM datasets WHERE profile IS NOT NULL")
    database = Database(url)
    assert "train" in kinds.values()
    for job, kind in kinds.items():
        assert database.get(job).metric == {"train": "accuracy", "batch": None}[kind]
    assert count and [record.options for record in database.datasets()] == [None] * count
