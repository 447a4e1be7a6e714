"""Workers: on a cluster that loses them, on Windows, and with large cases."""

import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from support import electricity

from acesim.runner import cluster, notes, parcels, processes, workers
from acesim.runner.job import Job
from acesim.runner.own_code.sending import Packer


def test_a_cluster_that_loses_its_last_worker_says_so_and_goes_on_with_the_next(
    monkeypatch, capsys
):
    from distributed import Client, LocalCluster

    monkeypatch.setattr(cluster, "SECONDS_BETWEEN_COUNTS", 0)
    monkeypatch.setattr(workers, "AHEAD_ON_A_CLUSTER", 1)
    monkeypatch.setattr(workers, "AHEAD_PER_WORKER", 1)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    answers, told, has_workers = [], [], cluster.Attendance.has_workers
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as local,
        Client(local, set_as_default=False) as client,
    ):

        def progress(done):
            told.append(answers[-1] if answers else True)
            if done and False not in answers and client.nthreads():
                local.scale(0)
                while client.nthreads():
                    time.sleep(0.02)

        def counted(self):
            answers.append(has_workers(self))
            if answers.count(False) == 2 and not answers[-1]:
                local.scale(1)
                client.wait_for_workers(1, timeout=60)
                answers.append(True)
            return answers[-1]

        monkeypatch.setattr(cluster.Attendance, "has_workers", counted)
        job = Job(electricity(sweep={"seed": [1, 2, 3]}))
        results = job.run(progress=progress, executor=client.get_executor())
    assert len(results.runs) == 3 * 4
    assert capsys.readouterr().err.count("has lost its last worker; the job waits for one") == 1
    assert all(told)


@pytest.mark.parametrize("has_ended", [False, True])
def test_on_windows_a_worker_waits_on_its_parents_handle(monkeypatch, has_ended):
    opening = Mock(return_value="handle", side_effect=OSError if has_ended else None)
    system = Mock(OpenProcess=opening, SYNCHRONIZE=0x100000, INFINITE=0xFFFFFFFF)
    monkeypatch.setitem(sys.modules, "_winapi", system)
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    processes._wait_for_the_end_of(77)
    opening.assert_called_once_with(0x100000, False, 77)
    waits = [call.args for call in system.WaitForSingleObject.call_args_list]
    assert waits == ([] if has_ended else [("handle", 0xFFFFFFFF)])


def test_a_note_that_is_in_use_is_skipped_by_reader_and_writer(monkeypatch):
    monkeypatch.setattr(notes, "SECONDS_BETWEEN_NOTES", 0)
    writer, reader = notes.Note(Path("note")), notes.Note(Path("note"))
    assert reader.read() == 0
    writer.write(5)
    assert reader.read() == 5
    with monkeypatch.context() as patch:
        for method in ("read_text", "replace"):
            patch.setattr(Path, method, Mock(side_effect=PermissionError))
        writer.write(6)
        assert reader.read() == 5
    writer.write(7)
    assert reader.read() == 7


def test_a_large_case_travels_as_a_file_and_is_unpickled_once(monkeypatch):
    monkeypatch.setattr(parcels, "BYTES_WORTH_A_FILE", 0)
    parcel = parcels.Parcel.of(case := electricity().cases[0], Packer(()), Path())
    del parcels._sent_from_here[parcel.key]  # as on a worker
    with parcel.opened() as first:
        assert first is not case
        assert first.document() == case.document()
    parcel.discard()
    with parcel.opened() as second:
        assert second is first
    assert (parcel.bytes_sent, list(Path().iterdir())) == (0, [])
