"""The schema. A change here needs a new file in migrations/versions. Times are seconds since 1970."""

from typing import Any

import sqlalchemy as sa

Row = sa.Row[*tuple[Any, ...]]
Query = sa.Select[*tuple[Any, ...]]

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _table(name: str, *items: sa.schema.SchemaItem) -> sa.Table:
    # Without AUTOINCREMENT, SQLite would give a deleted row's id to the next, while a job may still hold it.
    return sa.Table(name, metadata, sa.Column("id", sa.Integer, primary_key=True), *items, sqlite_autoincrement=True)


def _column(name: str, kind: type[sa.types.TypeEngine[Any]], *, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=nullable)


def _owner(name: str, *, nullable: bool = False, index: bool = False) -> sa.Column[int]:
    """The row goes when its owner does."""
    return sa.Column(f"{name}_id", sa.ForeignKey(f"{name}s.id", ondelete="CASCADE"), nullable=nullable, index=index)


courses = _table("courses", _column("name", sa.Text), sa.UniqueConstraint("name"))

members = _table(
    "members",
    _owner("course"),
    _column("login", sa.Text),  # Member.id
    _column("name", sa.Text),
    _column("email", sa.Text),
    _column("staff", sa.Boolean),
    _column("invited_by", sa.Text, nullable=True),  # the id of the request that first invited them
    sa.UniqueConstraint("course_id", "login"),
)

tokens = _table(
    "tokens",
    _owner("member", nullable=True, index=True),  # none for a compute-only token
    _column("name", sa.Text),
    _column("digest", sa.Text),
    _column("created", sa.Double),
    sa.UniqueConstraint("digest"),
)

assignments = _table(
    "assignments",
    _owner("course"),
    _column("name", sa.Text),  # Assignment.id
    _column("revision", sa.Integer),
    _column("tasks_revision", sa.Integer),  # the last revision that changed the tasks
    sa.UniqueConstraint("course_id", "name"),
)

revisions = _table(
    "revisions",
    _owner("assignment"),
    _column("number", sa.Integer),
    _column("spec", sa.LargeBinary),  # an Assignment
    sa.UniqueConstraint("assignment_id", "number"),
)

submissions = _table(
    "submissions",
    _owner("assignment"),
    _owner("member"),
    _column("request_id", sa.Text, nullable=True),
    _column("created", sa.Double),
    _column("seed", sa.BigInteger),
    _column("digest", sa.Text),
    _column("size", sa.Integer),
    _column("uses_attempt", sa.Boolean),
    _column("imported", sa.Boolean),
    _column("lms_time", sa.Double, nullable=True),
    _column("lms_late_by", sa.Double, nullable=True),
    _column("lms_late", sa.Boolean),
    # These three are set together, by the latest grading to finish.
    _column("grading_id", sa.Integer, nullable=True),
    _column("tasks_revision", sa.Integer, nullable=True),
    _column("marks", sa.LargeBinary, nullable=True),  # a Result with marks alone, and those without reports
    sa.UniqueConstraint("member_id", "assignment_id", "request_id"),
    sa.Index(None, "assignment_id", "id"),
)

# Apart from `submissions`, so that reading or updating those never touches the files.
uploads = _table(
    "uploads",
    _owner("submission", index=True),
    _column("content", sa.LargeBinary),  # an ImportedWork with `files` and `unreadable` alone
)

regrades = _table(
    "regrades",
    _owner("assignment"),
    _column("request_id", sa.Text, nullable=True),
    _column("actor", sa.Text),
    sa.UniqueConstraint("assignment_id", "request_id"),
)

# One run of the grader over one submission. Earlier runs are kept.
gradings = _table(
    "gradings",
    _owner("submission"),
    _owner("regrade", nullable=True, index=True),
    _column("starts", sa.Integer),  # how often a worker took it up and did not hand it back
    _column("done", sa.Boolean),
    _column("changes", sa.LargeBinary, nullable=True),  # a GetRegradeResponse with changes alone
    _column("marks", sa.LargeBinary, nullable=True),  # a Result with marks alone
    sa.Index(None, "submission_id", "done"),
)

extensions = _table(
    "extensions",
    _owner("assignment"),
    _owner("member"),
    _column("due", sa.Double, nullable=True),
    _column("extra_attempts", sa.Integer),
    sa.UniqueConstraint("member_id", "assignment_id"),
)

scores = _table(
    "scores",
    _owner("assignment"),
    _owner("member"),
    _column("task", sa.Text),  # empty for the total
    _column("score", sa.Double),
    _column("reason", sa.Text),
    _column("created", sa.Double),
    sa.UniqueConstraint("member_id", "assignment_id", "task"),
)

events = _table(
    "events",
    _owner("course", index=True),
    _owner("assignment", nullable=True),
    _owner("member", nullable=True, index=True),
    _column("created", sa.Double),
    _column("actor", sa.Text),
    _column("action", sa.Text),
    _column("detail", sa.Text),
    _column("request_id", sa.Text, nullable=True),
)

workers = _table(
    "workers",
    _column("name", sa.Text),
    _column("host", sa.Text),
    _column("seen", sa.Double),  # by the database's clock, since the workers' own may differ
    sa.UniqueConstraint("name"),
)
