"""Vectors on disk. A cache that fails costs time, never the result."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

log = logging.getLogger(__name__)

KEYS_PER_QUERY = 500
LOCK_WAIT_SECONDS = 10
DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)"


def cache_folder() -> Path:
    """The folder in SKILLMERGE_CACHE, else the user's cache folder."""
    if chosen := os.environ.get("SKILLMERGE_CACHE"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("skillmerge", appauthor=False)


class VectorCache:
    """Bytes by key in one SQLite file, which several processes may share."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._warned = False

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The vectors that are stored whole under these keys."""
        found: dict[bytes, bytes] = {}
        with self._tolerating_failure(), closing(self._connect()) as database:
            for start in range(0, len(keys), KEYS_PER_QUERY):
                batch = keys[start : start + KEYS_PER_QUERY]
                marks = ",".join("?" * len(batch))
                rows = database.execute(
                    f"SELECT key, vector, checksum FROM vectors WHERE key IN ({marks})", batch
                )
                for key, vector, checksum in rows:
                    # SQLite notices damage to its structure, but not inside a value.
                    if isinstance(vector, bytes) and zlib.crc32(key + vector) == checksum:
                        found[key] = vector
        return found

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        rows = [(key, vector, zlib.crc32(key + vector)) for key, vector in vectors.items()]
        with self._tolerating_failure(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=LOCK_WAIT_SECONDS)
        try:
            # Whatever a power cut damages is noticed and computed again.
            database.execute("PRAGMA synchronous = OFF")
            database.execute(SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE:
                with suppress(OSError):
                    self._path.unlink(missing_ok=True)
                self._warn("is damaged, and will be rebuilt")
            else:
                self._warn(f"cannot be used ({error}); set SKILLMERGE_CACHE to a writable folder")

    def _warn(self, what: str) -> None:
        if not self._warned:
            log.warning("%s: the vector cache %s", self._path, what)
        self._warned = True
