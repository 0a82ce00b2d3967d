"""Users' feedback, how far each action has got through it, and what was erased."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, text

from evalcore.store.schema import UtcTime, metadata


def _only_where(name: str, column: str, condition: str) -> Index:
    """A partial index costs an import nothing for the many rows that it leaves out."""
    return Index(name, column, sqlite_where=text(condition), postgresql_where=text(condition))


feedback = Table(
    "feedback",
    metadata,
    # Rises in the order of commits, and is never used twice, so actions can follow it.
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("digest", BigInteger, nullable=False),  # Of the content as it arrived.
    Column("time", BigInteger, nullable=False, index=True),  # Microseconds since 1970.
    Column("type", Text, nullable=False),
    Column("rating", Integer),
    Column("state", Text, nullable=False),
    Column("queued", Boolean, nullable=False),  # Its long comment awaits analysis.
    Column("unlinked", Boolean, nullable=False),  # The event that it names has not arrived.
    Column("user_id", Text),
    Column("conversation", Text),
    Column("event", Text),
    Column("tags", Text),  # Lists are joined by U+001F.
    Column("comment", Text),
    Column("question", Text),
    Column("answer", Text),
    Column("corrected_answer", Text),
    Column("messages", Text),  # JSON, where the question ends a conversation.
    Column("system", Text),
    Column("context", Text),
    Column("approved_answer", Text),
    Column("golden", Text),  # The file that it was approved into, relative to the project.
    Column("reviewer", Text),
    Column("reviewed", UtcTime),
    Column("reason", Text),
    Column("classes", Text),
    Column("topic", Text),
    Column("classed_by", Text),
    _only_where("ix_feedback_in_review", "state", "state <> 'received'"),
    _only_where("ix_feedback_unlinked", "time", "unlinked"),
    sqlite_autoincrement=True,
)

feedback_cursors = Table(
    "feedback_cursors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("done", BigInteger, nullable=False),  # The last `number` that was dealt with.
    Column("claimed", BigInteger),  # The end of a stretch that is being dealt with.
    Column("acted", UtcTime),
)

# Hashes of the ids, so that importing an old file again does not bring erased feedback back.
feedback_erased = Table(
    "feedback_erased", metadata, Column("key", Text, primary_key=True), sqlite_with_rowid=False
)
