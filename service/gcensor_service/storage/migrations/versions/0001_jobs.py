"""Make the tables of jobs and datasets."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("datasets", sa.JSON, nullable=False),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("idempotency_key", sa.String(255), unique=True),
        sa.Column("state", sa.String(16), nullable=False, index=True),
        sa.Column("error", sa.Text),
        sa.Column("cancel_requested", sa.Boolean, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("submitted", sa.Boolean, nullable=False),
        sa.Column("mishaps", sa.Integer, nullable=False),
        sa.Column("waiting", sa.Text),
        sa.Column("retry_of", sa.String(32), unique=True),
        sa.Column("origin", sa.String(32), nullable=False),
        sa.Column("owns_scratch", sa.Boolean, nullable=False, index=True),
        sa.Column("runs_open", sa.Boolean, nullable=False, index=True),
        sa.Column("trials_done", sa.Integer, nullable=False),
        sa.Column("seeds_done", sa.Integer, nullable=False),
        sa.Column("nodes_done", sa.Integer, nullable=False),
        sa.Column("epochs_done", sa.Integer, nullable=False),
        sa.Column("trials_total", sa.Integer, nullable=False),
        sa.Column("seeds_total", sa.Integer, nullable=False),
        sa.Column("nodes_total", sa.Integer, nullable=False),
        sa.Column("experiment_id", sa.String(64)),
        sa.Column("created_at", sa.DateTime, nullable=False, index=True),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
    )
    op.create_table(
        "datasets",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("profile", sa.JSON(none_as_null=True)),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
