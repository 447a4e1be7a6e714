"""Stored results never answer for a user's code that has changed, and do for code that has not."""

import importlib
import os
import runpy
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import pandas as pd
import pytest
from support import cournot, refusal, write

import acesim
from acesim.runner import source as engine, workers
from acesim.runner.job import Job
from acesim.runner.own_code import libraries
from acesim.runner.own_code.sending import Packer, Unpacked
from acesim.runner.processes import processes
from acesim.scenario.catalog import RULES

RULE = """
import acesim
{}

class Mine(acesim.SimpleRule):
    name = "mine"

    def choose(self, observation):
        {}

    def learn(self, feedback):
        pass
{}
"""


def rule(above="", choose="return N", below="", **others):
    """Files by name. Each @ in them stands for the number that is edited."""
    files = {name.replace("__", "/") + ".py": text for name, text in others.items()}
    return files | {"mine.py": RULE.format(dedent(above), choose, dedent(below))}


KNOWN = {
    "from import": rule("from settings import N", settings="N = @"),
    "module": rule("import settings", "return settings.N", settings="N = @"),
    "getattr": rule("import settings", "return getattr(settings, 'N')", settings="N = @"),
    "subfolder": rule("from lib.deep.f import f", "return f()", lib__deep__f="f = lambda: @"),
    "package": rule(
        "import lib.a",
        "return lib.a.f()",
        lib__a="import lib.b\nM = 0\ndef f(): return lib.b.g()",
        lib__b="import lib.a\ndef g(): return @ + lib.a.M",
    ),
    "in a method": rule("", "from settings import N; return N", settings="N = @"),
    "in a method, dotted": rule("", "import lib.a; return lib.a.N", lib__a="N = @"),
    "in a method, renamed": rule(
        "", "import lib.c.a as a; return [a.N for _ in 'x'][0]", lib__c__a="N = @"
    ),
    "in a method, relative": rule(
        "from lib.a import f",
        "return f()",
        lib__a="def f():\n from . import b\n return b.N",
        lib__b="N = @",
    ),
    "set on first use": rule(
        "import lib.a",
        "lib.a.start(); return lib.a.N",
        lib__a="def start():\n global N\n N = @",
    ),
    "constant": rule("N = @"),
    "default": rule("def f(n=@, *, m=0): return n", "return f()"),
    "keyword default": rule("def f(*, n=@): return n", "return f()"),
    "closure": rule("def make(n): return lambda: n\nf = make(@)", "return f()"),
    "class attribute": rule("", "return self.n", "Mine.n = @"),
    "property": rule("", "return self.n", "Mine.n = property(lambda self: @)"),
    "cached property": rule(
        "from functools import cached_property\nclass A:\n @cached_property\n def n(s): return @",
        "return A().n",
    ),
    "array": rule("import numpy as np\nA = np.arange(5000)\nA[2500] = @", "return A[2500]"),
    "frame": rule("import pandas as pd\nA = pd.DataFrame({'x': [@]})", "return A['x'][0]"),
    "set": rule("A = {'a', 'b', 'c', 'd', '@'}", "return int(min(A))"),
    "dataclass": rule(
        "from dataclasses import dataclass\n@dataclass\nclass A:\n n: int = 0\nB = A(@)",
        "return B.n",
    ),
    "enum": rule("import enum\nclass A(enum.Enum):\n N = @", "return A.N.value"),
    "named tuple": rule("import typing\nclass A(typing.NamedTuple):\n n: int = @", "return A().n"),
    "partial": rule("from functools import partial\nf = partial(max, @)", "return f(0)"),
    "cached": rule(
        "import functools\n@functools.cache\ndef f(k): return f(k - 1) if k else @", "return f(2)"
    ),
    "decorated": rule(
        "import contextlib\n@contextlib.contextmanager\ndef f(): yield @", "with f() as n: return n"
    ),
    "decorating object": rule(
        "import functools as ft\nf = ft.update_wrapper(ft.partial(lambda n: n, @), lambda: 0)",
        "return f()",
    ),
    "scipy": rule(
        "from scipy.stats import norm\nfrom scipy.special import expit",
        "return @ + int(norm.cdf(0) - expit(0))",
    ),
    "model": rule(
        "import pydantic\nclass A(pydantic.BaseModel):\n n: int | None = pydantic.Field(@, ge=0)",
        "return A().n",
    ),
    "compiled": rule("import numba\nN = @\n@numba.njit\ndef f(): return N", "return f()"),
    "environment at import": rule("import os\nN = int(os.environ.get('UNSET', @))"),
    "a load is no file": rule(
        "import numpy as np, sys", "self.load = np.abs(@); sys.stderr; return self.load"
    ),
}

UNKNOWN = {
    "open": rule("", "return int(open('n').read())"),
    "numpy.loadtxt": rule("import numpy as np", "return int(np.loadtxt('n'))"),
    "pandas.*read_csv": rule("from pandas import read_csv", "return int(read_csv('n').columns[0])"),
    'the path "n"': rule("import pathlib\nP = pathlib.Path('n')", "return int(P.read_text())"),
    "os.environ": rule("from os import environ", "return int(environ['N'])"),
    "os.getenv": rule("", "import os; return int(os.getenv('N'))"),
    "eval": rule("", "return eval(\"int(open('n').read())\")"),
    "importlib": rule("import importlib", "return int(importlib.import_module('os').environ['N'])"),
}


@pytest.fixture
def define(monkeypatch, tmp_path):
    """Writes the files and imports them afresh, as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(RULES, "_by_name", dict(RULES._by_name))

    def forget():
        for name in [
            own for own in sys.modules if own.split(".")[0] in ("mine", "settings", "lib")
        ]:
            del sys.modules[name]

    def define(files, number=1):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            lines = [
                line if line.lstrip().startswith("@") else line.replace("@", str(number))
                for line in text.splitlines()
            ]
            write(name, "\n".join(lines))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("mine")

    yield define
    forget()


def scenario(runs=2):
    """The action n is the quantity n, which makes a price of 100 − n."""
    return cournot([{"cost": 0}], rule="mine", rounds=2, runs=runs)


def prices(runs=2, **options):
    return acesim.run(scenario(runs), report=False, **options).runs["price"].tolist()


def identity():
    manifest = Job(scenario()).manifest
    return manifest["hash"], manifest.get("unknown_code")


@pytest.mark.parametrize("name", KNOWN)
def test_an_edit_changes_the_hash_and_nothing_else_does(define, name):
    first, same, edited = (define(KNOWN[name], n) and identity() for n in (1, 1, 2))
    assert first == same != edited
    assert first[1] is None


def test_the_hashes_are_the_same_in_every_process(define):
    for place, files in enumerate(KNOWN.values()):
        define({f"{place}/{name}": text for name, text in files.items()} | rule())
    script = f"""if True:
        import sys
        from acesim.runner.own_code.identity import readings_of
        for place in range({len(KNOWN)}):
            sys.path[0] = str(place)
            for name in [own for own in sys.modules if own.startswith(("mine", "settings", "lib"))]:
                del sys.modules[name]
            import mine
            print(*[own.digest for own in readings_of([mine.Mine.batched]).values()])
    """
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).split()
        for seed in "12"
    )
    assert dict(zip(KNOWN, one, strict=True)) == dict(zip(KNOWN, other, strict=True))


def test_workers_play_the_code_in_memory_although_its_files_have_changed(define, monkeypatch):
    monkeypatch.setattr(workers, "NO_SOURCE", "never")  # or what fails there is tried again here
    with processes(1) as executor:
        for name, files in KNOWN.items():
            define(files, 3)
            identity()
            for file in files:
                write(file, "raise SystemError")
            assert prices(executor=executor) == [97, 97], name


def test_unchanged_code_extends_its_folder_and_changed_code_is_refused(define):
    mine = define(rule("N = @"))
    prices(out="out")
    write("mine.py", "# This edit is not yet imported.")
    (job := Job(scenario(3))).run("out")
    assert job.rounds_reused == 2 * 2
    mine.N = 5
    assert "another version" in refusal(prices, 4, out="out")
    assert prices(out="new") == [95, 95]


def test_a_script_may_change_its_runs_and_comments_but_not_a_constant_of_its_rule(define):
    def run(above):
        write("study.py", RULE.format(above, "return N", ""))
        runpy.run_path("study.py", run_name="__main__")
        return identity()

    assert run("N = 1; RUNS = 2") == run("# More\n\nN = 1; RUNS = 9") != run("N = 2; RUNS = 2")


@pytest.mark.parametrize("reason", UNKNOWN)
def test_code_that_cannot_be_known_is_played_again_in_the_same_folder(define, monkeypatch, reason):
    define(UNKNOWN[reason])

    def play(number, runs):
        write("n", str(number))
        monkeypatch.setenv("N", str(number))
        return prices(runs, out="out")

    assert play(1, 2) == [99, 99]
    write("out/notes.txt", "mine")
    for number, runs in ((2, 2), (3, 3)):
        with pytest.warns(
            UserWarning, match=f"out is played again, since Mine.choose uses {reason}"
        ):
            assert play(number, runs) == [100 - number] * runs
    assert play(4, 1) == [96]
    assert acesim.open_results("out").runs["price"].tolist() == [97] * 3
    assert Path("out/notes.txt").read_text() == "mine"


def test_the_pieces_of_a_stopped_job_are_not_pooled_with_those_of_new_data(define, monkeypatch):
    define(UNKNOWN["os.environ"])
    swept, play = scenario().updated({"sweep": {"seed": [1, 2]}}), workers.play_piece

    def stop(piece, progress):
        if piece.case.number:
            raise KeyboardInterrupt
        return play(piece, progress)

    monkeypatch.setenv("N", "1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(workers, "play_piece", stop)
        acesim.run(swept, out="out")
    monkeypatch.setenv("N", "2")
    with pytest.warns(UserWarning, match="played again"):
        assert acesim.run(swept, out="out", report=False).runs["price"].tolist() == [98] * 4


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (rule("import numpy as np\nG = np.random.default_rng()", "return G.integers(9)"), "random"),
        (rule("import numpy as np", "return np.random.randint(9)"), "numpy.random.randint"),
        (rule("import threading\nL = threading.Lock()", "with L: return 1"), "cannot be read"),
        (rule("", "return len('mine.py')"), 'the file "mine.py"'),
    ],
)
def test_other_doubts_leave_the_hash_alone(define, files, reason):
    first, second = (define(files) and identity() for _ in range(2))
    assert first == second
    assert reason in first[1][0]


def test_a_rule_that_writes_a_file_keeps_its_hash(define):
    define(rule("", "open('log.txt', 'w').close(); return 1"))
    before = identity()[0]
    prices()
    assert identity()[0] == before


def test_a_helper_that_cannot_be_pickled_is_imported_by_the_workers(define):
    locked = "import threading\nL = threading.Lock()\ndef f():\n with L: return @"
    define(rule("from lib.a import f", "return f()", lib__a=locked))
    assert prices(workers=2) == [99, 99]


def test_code_that_fills_a_cache_of_its_own_still_runs_into_its_folder(define):
    define(rule("SEEN = []", "SEEN.append(1); return 7"))
    prices(out="out")
    for runs in (3, 4):
        with pytest.warns(UserWarning, match="has changed a global"):
            assert prices(runs, out="out") == [93] * runs


def test_a_cached_function_whose_values_have_changed_leaves_nothing_to_reuse(define):
    files = rule("import functools\nN = @\n@functools.cache\ndef f(): return N", "return f()")
    mine = define(files)
    prices()
    mine.N = 2
    assert prices(out="out") == [99, 99]  # as Python has it
    define(files, 2)
    with pytest.warns(UserWarning, match="f may remember"):
        assert prices(out="out") == [98, 98]


def test_threads_leave_the_class_tied_to_its_module(define):
    mine = define(rule("N = @"))
    with ThreadPoolExecutor(1) as executor:
        prices(executor=executor)
    mine.N = 2
    assert prices() == [98, 98]


def install(name, version, checksum="a", requires=""):
    info = Path(f"site-packages/{name}-0.dist-info")
    info.mkdir(parents=True, exist_ok=True)
    write(info / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")
    write(info / "RECORD", f"{name}.py,sha256={checksum},1\n")
    write(f"site-packages/{name}.py", "def f(): return 1")


def test_a_library_counts_by_its_release_and_by_those_that_it_requires(define, monkeypatch):
    requires = "Requires-Dist: under>=1\n"
    install("settings", "1", requires=requires), install("under", "1")
    monkeypatch.syspath_prepend(Path("site-packages").absolute())
    libraries._distributions.cache_clear()
    mine = define(rule("import settings", "return settings.f()"))
    packed, found = Packer([mine.Mine.batched]).pack(None), [identity(), identity()]
    for change in (("under", "2"), ("settings", "1", "b", requires), ("settings", "2", "b")):
        install(*change)
        found.append(identity())
    assert len(set(found)) == 4
    with pytest.raises(RuntimeError, match="the job uses settings 1, but a worker has 2"):
        Unpacked(packed)


def test_an_edit_to_a_built_in_rule_counts_as_another_version(monkeypatch):
    Path("rules").mkdir()
    found = [
        write("rules/a.py", text) and engine.engine_in(Path()) for text in ("1\n", "1\r\n", "2\n")
    ]
    assert found[0] == found[1] != found[2]
    built_in = cournot([{"cost": 0}])
    acesim.run(built_in, out="out", report=False)
    monkeypatch.setattr("acesim.runner.survey.ENGINE", found[2])
    assert "another version" in refusal(acesim.run, built_in, out="out")
    with pytest.raises(RuntimeError, match="but a worker has"):
        workers.play_sent(found[2], None, range(1), False, None)


def test_a_judgement_follows_the_code(define, monkeypatch):
    monkeypatch.setattr("acesim.judging.trials.variations_of", lambda cases: ())
    monkeypatch.setattr("acesim.judging.page.write_page", lambda *_: None)

    def baseline(out):
        swept = scenario().updated({"rounds": 8, "sweep": {"sellers.rule": ["mine", "random"]}})
        acesim.judge(swept, "rule", "price", budget=0, out=out)
        (runs,) = Path(out).glob("*/*/runs.csv")
        return pd.read_csv(runs)["price"][0]

    define(rule("N = @"))
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert baseline("known") == baseline("known") == 99
    define(rule("N = @"), 2)
    assert "another judgement" in refusal(baseline, "known")
    define(UNKNOWN["os.environ"])
    monkeypatch.setenv("N", "1")
    assert baseline("unknown") == 99
    monkeypatch.setenv("N", "2")
    with pytest.warns(UserWarning, match="played again"):
        assert baseline("unknown") == 98
