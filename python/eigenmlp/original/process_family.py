"""Ending a program together with the programs that it started."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    _MAY_JOIN_A_JOB = 0x0101  # PROCESS_SET_QUOTA and PROCESS_TERMINATE

    @contextmanager
    def process_family(pid: int) -> Iterator[Callable[[], object]]:
        """Puts the process in a job, which its children inherit. Gives what ends the job."""
        system = ctypes.WinDLL("kernel32")
        system.CreateJobObjectW.restype = system.OpenProcess.restype = HANDLE
        job = HANDLE(system.CreateJobObjectW(None, None))
        process = HANDLE(system.OpenProcess(_MAY_JOIN_A_JOB, False, pid))
        try:
            system.AssignProcessToJobObject(job, process)
            yield lambda: system.TerminateJobObject(job, 1)
        finally:
            system.CloseHandle(process)
            system.CloseHandle(job)

else:

    @contextmanager
    def process_family(pid: int) -> Iterator[Callable[[], object]]:
        """For the leader of a new session. Gives what ends its group."""

        def end_group() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)

        yield end_group
