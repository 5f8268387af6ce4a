"""Record each dataset version's reading options, each job's metric, and deletions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("options", sa.JSON(none_as_null=True)))
    op.add_column("datasets", sa.Column("kept_options", sa.JSON(none_as_null=True)))
    op.add_column("jobs", sa.Column("metric", sa.Text))
    deleting = sa.Column("deleting", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("jobs", deleting)
    op.create_table("deleted_jobs", sa.Column("id", sa.String(32), primary_key=True))
    jobs = sa.table("jobs", *map(sa.column, ("id", "kind", "metric")), sa.column("spec", sa.JSON))
    connection = op.get_bind()
    trained = sa.select(jobs.c.id, jobs.c.spec).where(jobs.c.kind == "train")
    for job, spec in connection.execute(trained).all():
        metric = (spec.get("search") or {}).get("metric", "accuracy")  # the rule at revision 0001
        connection.execute(jobs.update().where(jobs.c.id == job).values(metric=metric))
