"""Reads and replaces files so that neither a power cut nor another program loses anything."""

import itertools
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import filelock
import pyarrow as pa

from acesim.base.errors import InputError
from acesim.storage.layout import LOCK

T = TypeVar("T")
PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds
BYTES_AT_A_TIME = 1 << 20


class InUseError(InputError):
    """The system denies us a file. That says nothing about what the file holds."""


class DamageError(InputError):
    """A file is not as it was written."""


def patiently(action: Callable[[], T], path: Path) -> T:
    """Windows denies a file while it is being replaced or scanned, or a program has it open."""
    for pause in PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    problem = "is open in another program, or protected; free it, and give the same command again"
    raise InUseError(problem, str(path))


def opened(path: Path) -> pa.NativeFile:
    return patiently(partial(pa.OSFile, str(path)), path)


def content_of(path: Path) -> bytes:
    """Empty if there is no such file."""
    if not path.is_file():
        return b""
    with opened(path) as file:
        return file.read()


def crc_of(file: pa.NativeFile, start: int, stop: int) -> int:
    """CRC-32 catches every flipped bit, and is several times as quick as a cryptographic hash."""
    crc = 0
    for place in range(start, stop, BYTES_AT_A_TIME):
        crc = zlib.crc32(file.read_at(min(BYTES_AT_A_TIME, stop - place), place), crc)
    return crc


def checksum(path: Path) -> str:
    """Of the whole file, with its size. Empty if there is no such file."""
    if not path.is_file():
        return ""
    with opened(path) as file:
        return f"{file.size()}-{crc_of(file, 0, file.size()):08x}"


def sync(path: Path) -> None:
    with patiently(partial(path.open, "rb+"), path) as file:
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Puts the names in it on the disk. Windows and some network disks have no way to ask this."""
    with suppress(OSError):
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def settle(new: Path, target: Path) -> None:
    """Give a file its name only once it is on the disk, so that not even a power cut halves it."""
    sync(new)
    patiently(partial(new.replace, target), target)


def remove(path: Path) -> None:
    patiently(partial(path.unlink, missing_ok=True), path)


def emptied(folder: Path) -> Path:
    if folder.exists():
        patiently(partial(shutil.rmtree, folder), folder)
    folder.mkdir(parents=True)
    return folder


def variants(path: Path, word: str) -> Iterator[Path]:
    """`runs.WORD.csv`, `runs.WORD-2.csv` and so on."""
    yield path.with_stem(f"{path.stem}.{word}")
    yield from (path.with_stem(f"{path.stem}.{word}-{n}") for n in itertools.count(2))


def set_aside(path: Path) -> str:
    """Free a name, and say how. Damage cannot be told from someone's work, so the file is kept."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return ""
    kept = next(own for own in variants(path, "changed") if not os.path.lexists(own))
    patiently(partial(path.rename, kept), path)
    return f"What it held is kept as {kept.name}."


def fault_of(path: Path) -> str:
    return "is damaged or has been changed" if path.exists() else "is missing"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system holds the lock, and so frees it however the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        problem = "is in use by another acesim process; wait for it, or choose another folder"
        raise InputError(problem, str(folder)) from None
    except OSError as error:
        raise InputError(f"cannot be written to: {error.strerror}", str(folder)) from None
    with lock:
        yield
