"""Kernels where neither the installed files nor the home folder can be written to."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import write

SCRIPT = """
from acesim.kernels.kernel import inner_kernel, kernel

@inner_kernel
def twice(number):
    return 2 * number

@kernel
def plus_twice(number):
    return number + twice(number)

print(plus_twice(7), sum(plus_twice.stats.cache_hits.values()))
"""


@pytest.mark.skipif(os.name == "nt", reason="It needs the permissions of POSIX")
@pytest.mark.parametrize(("mode", "hits"), [(0o700, "1"), (0o777, "0")], ids=["private", "open"])
def test_they_are_kept_among_the_temporary_files_unless_others_could_change_them(mode, hits):
    """A file in the place of a folder stops even root."""
    write("script.py", SCRIPT)
    write("__pycache__", "")
    (spare := Path(f"acesim-kernels-{os.getuid()}")).mkdir()
    spare.chmod(mode)
    nowhere = str(write("home", "").absolute())
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), nowhere)
    environment = os.environ | places | {"TMPDIR": str(Path.cwd())}
    printed = [
        subprocess.check_output([sys.executable, "script.py"], env=environment, text=True).split()
        for _ in range(2)
    ]
    assert printed == [["21", "0"], ["21", hits]]
