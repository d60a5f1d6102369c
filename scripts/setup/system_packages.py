"""The Linux libraries and programs that pip cannot supply."""

import os
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

from environment import say


class Need(NamedTuple):
    """Any one of `files` (libraries or programs) meets it; the rest are packages that have one."""

    files: str
    apt: str
    dnf: str
    pacman: str


_TO_RUN = (
    Need("libGL.so.1", "libgl1", "libglvnd-glx", "libglvnd"),
    Need("libEGL.so.1", "libegl1", "libglvnd-egl", "libglvnd"),
    Need(
        "libEGL_mesa.so.0 libEGL_nvidia.so.0",
        "libegl-mesa0 libgl1-mesa-dri",
        "mesa-libEGL mesa-dri-drivers",
        "mesa",
    ),
    Need(
        "libGLX_mesa.so.0 libGLX_nvidia.so.0",
        "libglx-mesa0 libgl1-mesa-dri",
        "mesa-libGL mesa-dri-drivers",
        "mesa",
    ),
    Need("libX11.so.6", "libx11-6", "libX11", "libx11"),
    Need("libXext.so.6", "libxext6", "libXext", "libxext"),
    Need("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
)
_TO_TEST = (
    Need("Xvfb", "xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    Need("xdotool", "xdotool", "xdotool", "xdotool"),
    Need("git", "git", "git", "git"),
)
_INSTALLERS = {
    "apt": ("apt-get update", "apt-get install -y --no-install-recommends"),
    "dnf": ("dnf install -y",),
    "pacman": ("pacman -S --needed --noconfirm",),
}


def provide(for_tests: bool) -> None:
    """Install what is missing when root, otherwise say how. Much works without it, so go on."""
    if sys.platform != "linux":
        return
    missing = _missing(_TO_RUN + _TO_TEST if for_tests else _TO_RUN)
    if not missing:
        return
    names = ", ".join(need.files.split()[0] for need in missing)
    commands = install_commands(missing)
    if not commands:
        say(f"drawing needs {names}; install them with your package manager")
        return
    if os.geteuid() == 0:
        say(f"installing system packages for {names}")
        if _install(commands):
            return
    prefix = "" if os.geteuid() == 0 else "sudo "
    line = " && ".join(prefix + shlex.join(command) for command in commands)
    say(f"missing {names}. To install, run:\n  {line}")


def install_commands(needs: list[Need]) -> list[list[str]]:
    """The commands for this machine's package manager; none if it is not one that we know."""
    for manager, lines in _INSTALLERS.items():
        commands = [line.split() for line in lines]
        if shutil.which(commands[0][0]):
            packages = (name for need in needs for name in getattr(need, manager).split())
            commands[-1] += dict.fromkeys(packages)
            return commands
    return []


def _missing(needs: tuple[Need, ...]) -> list[Need]:
    ldconfig = shutil.which("ldconfig") or shutil.which("ldconfig", path="/sbin:/usr/sbin")
    listing = ldconfig and subprocess.run([ldconfig, "-p"], capture_output=True, text=True).stdout
    libraries = set((listing or "").split())

    def present(file: str) -> bool:
        if ".so" not in file:
            return shutil.which(file) is not None
        # With no linker cache to ask, as on NixOS, a library gets the benefit of the doubt.
        return file in libraries or not libraries

    return [need for need in needs if not any(map(present, need.files.split()))]


def _install(commands: list[list[str]]) -> bool:
    """Only the last command counts: one broken source fails an update that was good enough."""
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    for command in commands:
        finished = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr
        )
    return finished.returncode == 0
