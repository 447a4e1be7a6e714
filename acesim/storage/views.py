"""The files that are there to be looked at: CSV files, the report and its figures.

Nothing is ever read from one. A list of those that we wrote, with their checksums, tells them from
a user's own files and from those that a user has changed. Neither kind is removed or overwritten.
"""

import itertools
import json
import os
import shutil
import warnings
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from acesim.base.errors import listing
from acesim.storage import disk
from acesim.storage.layout import RECORDS
from acesim.storage.records import Record

LIST, DRAFTS = f"{RECORDS}/views.json", f"{RECORDS}/drafts"


class View(NamedTuple):
    group: str  # of those that are written together
    name: str
    place: str  # its name, unless a user's file has that
    checksum: str
    edition: str  # of the results that it shows


def edition_of(manifest: dict[str, Any]) -> str:
    """Differs whenever a folder's results do."""
    cases = [(case["runs"], case.get("error")) for case in manifest["cases"]]
    return f"{zlib.crc32(json.dumps([cases, manifest['played_with']]).encode()):08x}"


def listed(folder: Path) -> list[View]:
    views = [View(**own) for own in (Record(folder, LIST).read() or {"views": []})["views"]]
    # A folder may come from anyone, and must not make us remove a file outside it.
    return [own for own in views if not (p := Path(own.place)).anchor and ".." not in p.parts]


def path_of(folder: Path, name: str) -> Path:
    return folder / {view.name: view.place for view in listed(folder)}.get(name, name)


class Views:
    """Write a group's files into `drafts`, and then publish them. The folder must be locked.

    Attributes:
        edition: of the results that they show.
    """

    def __init__(self, folder: Path, edition: str) -> None:
        self._folder, self.edition, self._record = folder, edition, Record(folder, LIST)
        self._record.mend()
        self._views = listed(folder)
        self.drafts = disk.emptied(folder / DRAFTS)

    def is_current(self, name: str) -> bool:
        own = [view for view in self._views if (view.name, view.edition) == (name, self.edition)]
        try:
            return any(view.checksum == disk.checksum(self._folder / view.place) for view in own)
        except disk.InUseError:
            return bool(own)

    def publish(self, group: str, names: Collection[str]) -> dict[str, str]:
        """The group becomes these files. One with no draft stays. Returns the others' places."""
        drafted = (name for name in names if (self.drafts / name).exists())
        old, new = self._views, [self._described(group, name) for name in drafted]
        # Listed first, so that a job that is stopped here leaves no file that seems a user's.
        self._save(old + new)
        placed = {view.name: view for view in new if self._put(view, old)}
        places = {view.place for view in placed.values()}
        left = [view for view in old if view.place not in places]
        gone = [v for v in left if v.group == group and (v.name in placed or v.name not in names)]
        self._save([*self._without(left, gone), *placed.values()])
        if moved := [view.place for view in new if view.place != view.name]:
            problem = "has files that acesim does not know as its own, and leaves alone"
            warnings.warn(f"{self._folder} {problem}. It wrote {listing(moved)}.", stacklevel=2)
        return {view.name: view.place for view in new}

    def withdraw_outdated(self, but: str) -> None:
        """Remove those that show other results, `but` for one group."""
        gone = [own for own in self._views if own.edition != self.edition and own.group != but]
        self._save(self._without(self._views, gone))

    def _described(self, group: str, name: str) -> View:
        checksum, path = disk.checksum(self.drafts / name), self._folder / name
        homes = itertools.chain([path.parent], disk.variants(path.parent, "acesim"))
        path = next(own for own in homes if own.is_dir() or not os.path.lexists(own)) / path.name
        ours = {self._folder / view.place for view in self._views}
        place = next(
            own
            for own in itertools.chain([path], disk.variants(path, "acesim"))
            if own in ours or not os.path.lexists(own) or disk.checksum(own) == checksum
        )
        return View(group, name, place.relative_to(self._folder).as_posix(), checksum, self.edition)

    def _put(self, view: View, old: list[View]) -> bool:
        path = self._folder / view.place
        written = {own.checksum for own in old if own.place == view.place}
        try:
            if (found := disk.checksum(path)) == view.checksum:
                return True
            if written and found not in written:
                problem = f"{path} {disk.fault_of(path)}, and is written again."
                warnings.warn(f"{problem} {disk.set_aside(path)}".strip(), stacklevel=2)
            path.parent.mkdir(exist_ok=True)
            disk.settle(self.drafts / view.name, path)
        except disk.InUseError as error:
            warnings.warn(f"{error}. Until then it may be out of date.", stacklevel=2)
            return False
        return True

    def _without(self, views: list[View], gone: list[View]) -> list[View]:
        """Removes the files that are `gone`. One that has to stay, stays in the list."""
        removed = set()
        for place in dict.fromkeys(view.place for view in gone):
            path = self._folder / place
            try:
                if disk.checksum(path) in {view.checksum for view in views if view.place == place}:
                    disk.remove(path)
            except disk.InUseError as error:
                warnings.warn(f"{error}. It is out of date.", stacklevel=2)
                continue
            if path.exists():
                problem = "is out of date, but has been changed, and so is left alone"
                warnings.warn(f"{path} {problem}.", stacklevel=2)
            else:
                removed.add(place)
        return [view for view in views if view.place not in removed]

    def _save(self, views: list[View]) -> None:
        if views != self._views:
            self._record.write({"views": [view._asdict() for view in views]})
        self._views = views


@contextmanager
def views_of(folder: Path, edition: str = "") -> Iterator[Views]:
    try:
        yield Views(folder, edition)
    finally:
        shutil.rmtree(folder / DRAFTS, ignore_errors=True)


def publish_texts(folder: Path, group: str, texts: dict[str, str], edition: str = "") -> None:
    with disk.locked(folder), views_of(folder, edition) as views:
        for name, text in texts.items():
            (views.drafts / name).write_text(text, encoding="utf-8", newline="")
        views.publish(group, texts)
