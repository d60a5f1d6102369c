"""Writing a file without ever putting the one it replaces at risk."""

import errno
import itertools
import os
import re
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Self

from clothsim.errors import ClothsimError
from clothsim.formats.inputs import is_among

_NO_WINDOWS_NAME = re.compile(r'[<>:"|?*]|.{256}')
_SHARING_VIOLATION = 32


@contextmanager
def write_errors(path: Path) -> Iterator[None]:
    """Report the system's refusals (a full disk, a read-only folder) as `ClothsimError`."""
    try:
        yield
    except OSError as error:
        raise ClothsimError(f"cannot write {path}: {error.strerror or error}") from error


def refuse_input(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse to write at `path` if one of `inputs` would be lost."""
    for file in inputs:
        if is_among(path, [file]):
            raise ClothsimError(
                f"cannot write {path}: it would replace {file.name}, which is an input; "
                "name another file"
            )


def check_writable(path: str | Path, inputs: Sequence[Path] = ()) -> Path:
    """Refuse a path that cannot be written, leaving no trace; return it with `~` expanded."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's version raises on "~draft.mp4"
    refuse_input(path, inputs)
    with write_errors(path):
        target = Path(os.path.realpath(path))
        folder = target.parent
        if sys.platform == "win32" and _NO_WINDOWS_NAME.search(path.name):
            problem = 'a name on Windows has at most 255 characters, and none of < > : " | ? *'
        elif target.is_symlink():
            problem = "its symbolic links go round in a loop; name another file"
        elif path.is_dir():
            problem = "it is a folder; name a file"
        elif path.exists() and not path.is_file():
            problem = "it is not an ordinary file; name another"
        elif path.exists() and not os.access(path, os.W_OK):
            problem = "the file is read-only; name another"
        elif _is_held(target):
            problem = "another program has it open; close it there, or name another file"
        elif not folder.is_dir():
            problem = f"there is no folder {folder}; create it first"
        else:
            # Only trying tells the truth about mounts, quotas and access lists.
            # Not by `tempfile`, which on Windows takes a refusal for a clash and tries for hours.
            claim_partial(folder / ".clothsim").unlink()
            return path
    raise ClothsimError(f"cannot write {path}: {problem}")


def _is_held(path: Path) -> bool:
    """Windows will not replace a file that is open, as in a video player, nor rename it."""
    if sys.platform == "win32" and path.exists():
        try:
            path.rename(path)
        except PermissionError as error:
            return error.winerror == _SHARING_VIOLATION
    return False


def check_growth(path: Path, extra: int) -> None:
    """Raise the `OSError` that adding `extra` bytes to the file would, without touching it."""
    if extra > shutil.disk_usage(path.parent).free:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if sys.platform != "win32":  # There the trial would write every byte.
        with tempfile.TemporaryFile(dir=path.parent) as trial:
            trial.truncate(path.stat().st_size + extra)


def claim_partial(path: Path, suffix: str | None = None, *, folder: bool = False) -> Path:
    """Create an empty `NAME.partial.EXT` beside `path`, sparing those that earlier runs left."""
    # A name near the system's limit of 255 bytes needs room for the label.
    stem = os.fsencode(path.stem)[:200].decode(errors="ignore")
    ending = path.suffix if suffix is None else suffix
    for attempt in itertools.count(1):
        label = "partial" if attempt == 1 else f"partial-{attempt}"
        partial = path.with_name(f"{stem}.{label}{ending}")
        try:
            if folder:
                partial.mkdir()
            else:
                partial.touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return partial


def publish(partial: Path, path: Path) -> None:
    """Move a finished file into place in one step, keeping the permissions of the old one."""
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


@contextmanager
def safe_output(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` on success and is removed on failure."""
    path = check_writable(path)
    target = path.resolve()  # Write through a symbolic link, not over it.
    with write_errors(path):
        partial = claim_partial(target)
        try:
            yield partial
            publish(partial, target)
        finally:
            partial.unlink(missing_ok=True)


class FrameWriter(ABC):
    """An output that grows a frame at a time.

    As a context manager it closes on success and on Ctrl-C, and aborts on any other exception.
    """

    path: Path
    """Where the finished output goes."""
    live_path: Path
    """Where the frames are meanwhile, and stay if the process is killed or the run fails."""
    frames: int = 0
    """How many frames have been written."""
    keeps_frames: bool = True
    """Whether a failed run leaves anything at `live_path`."""
    companions: tuple[Path, ...] = ()
    """Further files that are written with the first."""

    @abstractmethod
    def close(self) -> None:
        """Finish the output and put it in place."""

    @abstractmethod
    def abort(self) -> None:
        """Stop without replacing anything. The frames so far stay at `live_path`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None or isinstance(error, KeyboardInterrupt):
            self.close()
        else:
            self.abort()
