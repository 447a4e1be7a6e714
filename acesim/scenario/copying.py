"""Starts a scenario of one's own from another."""

import os
from pathlib import Path

from acesim.base.errors import InputError
from acesim.scenario.files import load, locate
from acesim.tables.text import read_text


def new(name: str | os.PathLike[str], source: str | os.PathLike[str] = "electricity") -> list[Path]:
    """Copy a scenario to NAME.toml, with its comments and tables. Returns the files written."""
    path, target = locate(source), Path(f"{os.fspath(name).removesuffix('.toml')}.toml")
    text = read_text(path).replace("\r\n", "\n")
    copies: dict[Path, bytes] = {}
    for name, table in load(path).table_files.items():
        copy, content = target.with_name(table.name), table.read_bytes()
        if copies.get(copy, content) != content:
            raise InputError(f'reads two tables named "{table.name}"; rename one', str(path))
        if not (copy.is_file() and copy.read_bytes() == content):
            copies[copy] = content
        for quote in "\"'":
            text = text.replace(f"{quote}{name}{quote}", f"{quote}{table.name}{quote}")
    copies = {target: text.encode(), **copies}
    for copy in copies:
        if copy.exists():
            raise InputError("exists already, and is left as it is; choose another name", str(copy))
    target.parent.mkdir(parents=True, exist_ok=True)
    for copy, content in copies.items():
        copy.write_bytes(content)
    return list(copies)
