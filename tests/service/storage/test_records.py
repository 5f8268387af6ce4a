import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from gcensor_core.base.errors import FormatError
from gcensor_service.storage.records import Base, JobRecord, Records


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path / 'jobs.db'}"


def test_the_migrations_make_the_tables_that_the_code_expects(url):
    with Records(url).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_final_state_never_changes_and_survives_reopening(url):
    records = Records(url)
    records.add(JobRecord(id="a", origin="a", name="n", spec={}, trials_total=0, seeds_total=1))
    assert records.change("a", state="cancelled")
    assert not records.change("a", state="succeeded")
    assert Records(url).get("a").state == "cancelled"


def test_a_newer_database_asks_for_an_upgrade(url):
    with Records(url).engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(FormatError, match="Upgrade gcensor"):
        Records(url)
