"""Waiting for marks. One thread asks the database on behalf of all who wait, and only while someone does."""

import threading
from collections import Counter
from contextlib import suppress

import sqlalchemy as sa

from layerlab_server.course.database import Database
from layerlab_server.course.tables import gradings
from layerlab_server.errors import Refusal

POLL_SECONDS = 0.025
# A waiting call holds a thread, and an awaited submission is a parameter of the query.
MOST_WAITING, MOST_WAITING_EACH, MOST_IDS = 600, 8, 8192

_QUEUED = sa.select(gradings.c.submission_id).where(
    gradings.c.submission_id.in_(sa.bindparam("ids", expanding=True)), ~gradings.c.done
)


class Watcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._waiting: dict[threading.Event, set[int]] = {}
        self._members: Counter[int] = Counter()
        self._look_now = threading.Event()
        self._polling = self._stopped = False

    def wait(self, member_id: int, submission_ids: set[int], seconds: float) -> bool:
        """Whether one of the submissions left the queue in time. When too many are waiting, it gives up at once."""
        done = threading.Event()
        with self._lock:
            crowded = len(self._waiting) >= MOST_WAITING or self._members[member_id] >= MOST_WAITING_EACH
            if seconds <= 0 or crowded or self._stopped:
                return False
            self._waiting[done] = submission_ids
            self._members[member_id] += 1
            if not self._polling:
                self._polling = True
                threading.Thread(target=self._poll, name="watcher", daemon=True).start()
        graded = done.wait(seconds)
        with self._lock:
            del self._waiting[done]
            self._members[member_id] -= 1
        return graded

    def look_now(self) -> None:
        """A worker in this process has stored marks."""
        self._look_now.set()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for done in self._waiting:
                done.set()

    def _poll(self) -> None:
        while True:
            self._look_now.wait(POLL_SECONDS)
            self._look_now.clear()
            with self._lock:
                waiting = [(done, ids) for done, ids in self._waiting.items() if not done.is_set()]
                if not waiting:
                    self._polling = False
                    return
            with suppress(Refusal):  # the work is stored, so a database that is away is only worth waiting for
                queued = self._queued(list({i for _, ids in waiting for i in ids}))
                for done, ids in waiting:
                    if not ids <= queued:
                        done.set()

    def _queued(self, ids: list[int]) -> set[int]:
        with self._database.reading() as connection:
            chunks = (ids[start : start + MOST_IDS] for start in range(0, len(ids), MOST_IDS))
            return {i for chunk in chunks for i in connection.scalars(_QUEUED, {"ids": _padded(chunk)})}


def _padded(ids: list[int]) -> list[int]:
    """To a power of two. Each length is another statement, which every connection prepares and keeps."""
    return ids + ids[:1] * ((1 << (len(ids) - 1).bit_length()) - len(ids))
