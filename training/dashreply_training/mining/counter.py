"""Counts templates and their senders in a temporary database, so that memory does not grow with the log."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from dashreply.errors import InputError


class Occurrence(NamedTuple):
    key: str
    text: str
    sender_hash: int | None
    fallback_for: str | None = None  # if set, the occurrence counts only when that key is below the threshold


class TemplateCount(NamedTuple):
    text: str
    sentence_count: int
    sender_count: int


class TemplateCounter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; PRAGMA cache_size = -32000;
            CREATE TABLE occurrences (key, text, sender_hash, fallback_for);"""
        )

    def add_occurrences(self, occurrences: Iterable[Occurrence]) -> None:
        self._database.executemany("INSERT INTO occurrences VALUES (?, ?, ?, ?)", occurrences)

    def iter_frequent(self, threshold: int, by_senders: bool) -> Iterator[TemplateCount]:
        """Yield the most frequent text of each key with at least `threshold` senders, the most frequent key first.

        Unless `by_senders`, occurrences are counted instead of senders. Call this once, after the last insertion.
        """
        condition = f"count({'DISTINCT sender_hash' if by_senders else '*'}) >= {threshold:d}"
        self._database.executescript(
            f"""CREATE INDEX by_key ON occurrences (key, text);
            DELETE FROM occurrences WHERE fallback_for IN (
                SELECT key FROM occurrences WHERE fallback_for IS NULL GROUP BY key HAVING {condition});"""
        )
        query = f"""
            SELECT (SELECT text FROM occurrences WHERE key = frequent.key GROUP BY text ORDER BY count(*) DESC, text),
                sentence_count, sender_count
            FROM (SELECT key, count(*) AS sentence_count, count(DISTINCT sender_hash) AS sender_count
                FROM occurrences GROUP BY key HAVING {condition}) AS frequent
            ORDER BY sentence_count DESC, key"""
        yield from map(TemplateCount._make, self._database.execute(query))


@contextmanager
def open_counter() -> Iterator[TemplateCounter]:
    """SQLite unlinks an unnamed database on opening it, so no other user can read it and no crash leaves it behind."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield TemplateCounter(database)
    except sqlite3.OperationalError as error:
        raise InputError(
            f"cannot write the counts to the temporary directory ({error}); set TMPDIR to another"
        ) from error
