"""The system's limits on a process."""

from contextlib import contextmanager
from unittest import mock

import pytest


@contextmanager
def size_limit(most_bytes):
    """Meanwhile no file can grow past this size, as on a disk that fills up."""
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of files")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, before[1]))
    try:
        with mock.patch("sys.dont_write_bytecode", True):  # Python would keep half a cache file.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
