"""Knowing an observation of upstream Engram's again, though it comes under another uid than it did before.

Engram 1.7 has no `sync_id`, and each machine numbers its own rows. What stays the same is the time of creation.
Two different `sync_id`s are always two notes. What has been recognised once is stored, and never worked out again.
"""

from collections import defaultdict

from engram_hooks.files import Json
from engram_hooks.store import memories, projects, tombstones, upstream_uids
from engram_hooks.store.database import Database
from engram_hooks.store.memories import Memory
from engram_hooks.transfer import formats


def recognise(db: Database, document: Json) -> None:
    """Give each observation of a translated document the uid under which an earlier import brought it."""
    items = [*document["memories"], *document["deletions"].values()]
    earlier = _EarlierImports(db, items)
    uids = {item["uid"]: earlier.uid_of(item) for item in items}
    for item in items:
        upstream_uids.add(db, item["uid"], uids[item["uid"]], is_of_a_sync_id=_has_a_sync_id(item))
        upstream_uids.add(db, item["uid_by_row"], uids[item["uid"]], is_of_a_sync_id=False)
    for part, field in ((items, "uid"), (items, "session"), (document["sessions"], "id")):
        for item in part:
            if item.get(field) in uids:
                item[field] = uids[item[field]]


def _has_a_sync_id(item: Json) -> bool:
    return bool(item["uid"] != item["uid_by_row"])


class _EarlierImports:
    def __init__(self, db: Database, items: list[Json]) -> None:
        self._db = db
        self._recognised = upstream_uids.every(db)
        self._with_a_sync_id = upstream_uids.with_a_sync_id(db)
        stored = memories.from_upstream(db)
        self._stored = {memory.uid for memory in stored}
        claimed = {self._recognised.get(item["uid"], item["uid"]) for item in items}
        self._unclaimed: dict[int, list[Memory]] = defaultdict(list)  # by the second of their creation
        for memory in stored:
            if memory.uid not in claimed:
                self._unclaimed[int(memory.created_at)].append(memory)

    def uid_of(self, item: Json) -> str:
        uid: str = item["uid"]
        if uid in self._stored or uid in self._recognised:
            return self._recognised.get(uid, uid)
        by_row = self._of_its_row(item)
        if self._may_be(item, by_row) and tombstones.erased_at(self._db, "memory", by_row):
            return by_row
        of_that_second = self._unclaimed[int(formats.moment(item, "created_at"))]
        for is_the_same in (self._has_its_row, self._has_its_text, self._has_its_title):
            for memory in of_that_second:
                if self._may_be(item, memory.uid) and is_the_same(memory, item):
                    of_that_second.remove(memory)
                    return memory.uid
        return uid

    def _of_its_row(self, item: Json) -> str:
        uid: str = item["uid_by_row"]
        return self._recognised.get(uid, uid)

    def _may_be(self, item: Json, uid: str) -> bool:
        return not (_has_a_sync_id(item) and uid in self._with_a_sync_id)

    def _has_its_row(self, memory: Memory, item: Json) -> bool:
        return memory.uid == self._of_its_row(item)

    def _has_its_text(self, memory: Memory, item: Json) -> bool:
        return self._has_its_project(memory, item) and memory.content.split() == self._db.clean(item["content"]).split()

    def _has_its_title(self, memory: Memory, item: Json) -> bool:
        """For a note that has been reworded since."""
        return self._has_its_project(memory, item) and memory.title == self._db.clean(item["title"]).strip()

    def _has_its_project(self, memory: Memory, item: Json) -> bool:
        project = projects.with_uid(self._db, item["project"])
        return project is not None and project.id == memory.project_id
