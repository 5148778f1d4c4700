"""Returns freed memory to the system. By default, glibc retains the pages of a replaced bundle."""

import ctypes
import gc

_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


def configure_allocator() -> None:
    """Use one arena for both threads, and mmap large blocks so that freeing them unmaps them."""
    gc.freeze()  # excludes the imported libraries' objects from collections, which keeps `release_memory` fast
    if _IS_GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 2 << 20)


def release_memory() -> None:
    gc.collect()  # a model and its caches form reference cycles
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)
