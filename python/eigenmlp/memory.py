"""Refusing sizes that cannot fit, before the system would grant them and then kill the process."""

import os
import sys


def require_memory(what: str, count: int, item_size: int = 4) -> None:
    """Raise ValueError if `what`, `count` values, needs more than the process can have."""
    n_bytes, limit = count * item_size, sys.maxsize
    if sys.platform != "win32":  # Windows refuses the allocation itself.
        import resource

        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        cap, _ = resource.getrlimit(resource.RLIMIT_AS)
        if cap != resource.RLIM_INFINITY:
            limit = min(limit, cap)
    if n_bytes > limit:
        raise ValueError(
            f"{what} would need {n_bytes // 2**20:,} MiB of memory, "
            f"and at most {limit // 2**20:,} MiB is available"
        )
