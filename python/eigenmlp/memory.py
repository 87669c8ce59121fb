"""Refusing sizes that cannot fit, before the system would grant them and then kill the process."""

import os
import sys
from contextlib import suppress
from pathlib import Path, PurePosixPath

_GROUPS = Path("/proc/self/cgroup")
_GROUP_FILES = Path("/sys/fs/cgroup")
_SURE_TO_FIT = 2**24  # bytes; Python with NumPy takes more, so no limit can be lower


def require_memory(what: str, count: int, item_size: int = 4) -> None:
    """Raise ValueError if `what`, `count` values, needs more than the process can have."""
    n_bytes = count * item_size
    if n_bytes > _SURE_TO_FIT and n_bytes > (limit := _memory_limit()):
        raise ValueError(
            f"{what} would need {n_bytes // 2**20:,} MiB of memory, "
            f"and at most {limit // 2**20:,} MiB is available"
        )


def _memory_limit() -> int:
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its size, then the machine's memory
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_container_limits()]
    cap, _ = resource.getrlimit(resource.RLIMIT_AS)
    return min(limits if cap == resource.RLIM_INFINITY else [cap, *limits])


def _container_limits() -> list[int]:
    """The limits of this process's Linux control groups, and of the groups above them."""
    limits = []
    with suppress(OSError):
        for line in _GROUPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            # Version 2 names no controllers, and has them all in one tree.
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            group = PurePosixPath(name.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # it is out of sight, or says "max"
                    limits.append(int((_GROUP_FILES / controllers / folder / file).read_text()))
    return limits
