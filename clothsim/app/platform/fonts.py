"""A font of the system's, for file names in scripts that the panels' own font lacks."""

import contextlib
import os
import subprocess
from pathlib import Path

_SAMPLES = "布あ한"  # Han, kana and Hangul
_KNOWN = (
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "/System/Library/Fonts/Hiragino Sans GB.ttc",
    "${WINDIR}/Fonts/msyh.ttc",
)


def fallback_font() -> Path | None:
    """One with Chinese, Japanese and Korean if there is one, or else the usual sans serif."""
    names = [os.path.expandvars(name) for name in _KNOWN]
    pattern = "sans-serif:charset=" + " ".join(f"{ord(sample):x}" for sample in _SAMPLES)
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        command = ["fc-match", "--format=%{file}", pattern]
        names.append(os.fsdecode(subprocess.run(command, capture_output=True, timeout=1).stdout))
    return next((Path(name) for name in names if name.isprintable() and Path(name).is_file()), None)
