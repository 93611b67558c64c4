"""The finished cases of a sweep, in one SQLite file that survives a kill at any instant.

Format 1 has the tables ``inputs(name, digest)`` and ``cases(number, header, data)``: see `Outcome.encoded`.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from femstring.core.errors import ModelError, SolverError, listing
from femstring.sweeps.outcomes import Outcome

FORMAT = 1
APPLICATION = 0x666D7377  # "fmsw", in the file's header
SCRATCH = ""  # The digest of a value that the function itself changes, which is therefore no input.


class Store:
    """Opens or makes the store at ``path``, and refuses one made for other ``inputs`` (digests by name)."""

    def __init__(self, path: str | os.PathLike[str], inputs: Mapping[str, str]) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise ModelError(f"store must be the path of a file, but is {path!r:.60}.", argument="store")
        self.path = Path(path).expanduser()
        self._inputs = dict(inputs)
        with self._reading():
            if self.path.is_dir():
                self.path /= "sweep.sqlite"
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = sqlite3.connect(self.path, timeout=60)
            try:
                self._claim()
            except BaseException:
                self._file.close()
                raise

    def _claim(self) -> None:
        run = self._file.execute
        with self._file:
            run("BEGIN IMMEDIATE")
            if not run("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                run(f"PRAGMA application_id = {APPLICATION}")
                run(f"PRAGMA user_version = {FORMAT}")
                run("CREATE TABLE inputs (name TEXT PRIMARY KEY, digest TEXT)")
                run("CREATE TABLE cases (number INTEGER PRIMARY KEY, header TEXT, data BLOB)")
            if run("PRAGMA application_id").fetchone()[0] != APPLICATION:
                raise self._fault("it is a database, but not a sweep's store. Give another path.")
            if (version := run("PRAGMA user_version").fetchone()[0]) != FORMAT:
                raise self._fault(f"it has format {version}, and this femstring reads {FORMAT}. Upgrade femstring.")
            if not run("SELECT count(*) FROM cases").fetchone()[0]:  # With nothing in it, it is anyone's.
                run("DELETE FROM inputs")
                self._file.executemany("INSERT INTO inputs VALUES (?, ?)", self._inputs.items())
            kept = dict(run("SELECT name, digest FROM inputs").fetchall())
        if other := [name for name in kept | self._inputs if kept.get(name) not in (SCRATCH, self._inputs.get(name))]:
            cause = f"it was made for other inputs: {listing(other)} changed since."
            raise self._fault(f"{cause} Give another path, or delete it to start afresh.")
        run("PRAGMA journal_mode = WAL")
        run("PRAGMA synchronous = NORMAL")

    def _fault(self, cause: str) -> ModelError:
        return ModelError(f"The store {self.path}: {cause}", argument="store")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except (OSError, sqlite3.OperationalError) as fault:
            raise self._fault(f"it can't be opened ({fault}). Give a path that can be written to.") from None
        except (sqlite3.Error, ValueError, TypeError) as fault:
            raise self._fault(f"it is damaged, or is not a sweep's store ({fault}). Give another path.") from None

    def finished(self, first: int, count: int) -> Iterator[Outcome]:
        """Those that it holds of the ``count`` cases that it numbers from ``first``."""
        query = "SELECT number - :first, header, data FROM cases WHERE number >= :first AND number < :first + :count"
        with self._reading():
            for row in self._file.execute(query, {"first": first, "count": count}):
                yield Outcome.decoded(*row)

    def keep(self, outcomes: Iterable[Outcome], first: int) -> None:
        """Add those that succeeded. A failed case is tried again by the next run."""
        rows = [(first + outcome.case, *outcome.encoded()) for outcome in outcomes if not outcome.failure]
        try:
            with self._file:
                self._file.executemany("INSERT OR REPLACE INTO cases VALUES (?, ?, ?)", rows)
        except sqlite3.Error as fault:
            cause = f"The store {self.path} can't be written to ({fault})."
            raise SolverError(f"{cause} Its cases are safe: make room, and run the sweep again.") from None

    def close(self, inputs: Mapping[str, str]) -> None:
        """Close it. Whichever of ``inputs`` has changed meanwhile, such as a counter, is not compared in future."""
        changed = [(SCRATCH, name) for name, digest in inputs.items() if digest != self._inputs.get(name)]
        try:
            with self._file:
                scratch = [row for row in changed if row[1] != "the function"]
                self._file.executemany("UPDATE inputs SET digest = ? WHERE name = ?", scratch)
        except sqlite3.Error:
            pass  # The next run is refused rather than misled.
        finally:
            self._file.close()
