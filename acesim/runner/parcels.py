"""A case on its way to the workers. With long series it is large, so each step is done once."""

import threading
import uuid
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from acesim.cases.case import Case
from acesim.runner.own_code.sending import Packer, Unpacked

BYTES_WORTH_A_FILE = 1_000_000

# A worker that is a thread of this process takes the case itself. Unpickling it here would give
# the user's classes new methods, cut off from their modules' globals.
_sent_from_here = WeakValueDictionary[str, Case]()
_last_opened = threading.local()


@dataclass(frozen=True)
class Parcel:
    key: str
    content: bytes | Path

    @classmethod
    def of(cls, case: Case, packer: Packer, folder: Path | None) -> "Parcel":
        """`folder` is one that the workers can read."""
        key, content = uuid.uuid4().hex, packer.pack(case)
        _sent_from_here[key] = case
        if folder is not None and len(content) > BYTES_WORTH_A_FILE:
            with suppress(OSError):  # a full disk
                (folder / key).write_bytes(content)
                return cls(key, folder / key)
        return cls(key, content)

    @property
    def bytes_sent(self) -> int:
        """With each piece."""
        return len(self.content) if isinstance(self.content, bytes) else 0

    def opened(self) -> AbstractContextManager[Case]:
        if (case := _sent_from_here.get(self.key)) is not None:
            return nullcontext(case)
        if getattr(_last_opened, "key", None) != self.key:
            vars(_last_opened).clear()  # first, so that two cases are never held at once
            packed = self.content.read_bytes() if isinstance(self.content, Path) else self.content
            _last_opened.case, _last_opened.key = Unpacked(packed), self.key
        return _last_opened.case

    def discard(self) -> None:
        if isinstance(self.content, Path):
            with suppress(OSError):
                self.content.unlink()
