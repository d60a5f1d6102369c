import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PLATFORMS = [
    ("linux", "x86_64"),
    ("linux", "aarch64"),
    ("darwin", "arm64"),
    ("darwin", "x86_64"),
    ("win32", "AMD64"),
    ("win32", "ARM64"),
]


def entries(name):
    text = (ROOT / "requirements" / f"{name}.txt").read_text().replace("\\\n", " ")
    return [line for line in text.splitlines() if line[:1].isalnum()]


def applicable(lines, environment):
    requirements = (Requirement(line.partition("--hash")[0]) for line in lines)
    return {
        canonicalize_name(requirement.name): requirement.specifier
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate(environment)
    }


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14", "3.15"])
@pytest.mark.parametrize(("system", "machine"), PLATFORMS)
def test_the_locks_satisfy_the_project_and_agree(python, system, machine):
    environment = {
        "python_version": python,
        "python_full_version": f"{python}.2",
        "sys_platform": system,
        "platform_machine": machine,
    }
    locks = {name: applicable(entries(name), environment) for name in ("run", "dev")}
    assert locks["run"].items() <= locks["dev"].items()
    groups = PROJECT["dependency-groups"]
    wanted = {"run": PROJECT["project"]["dependencies"] + groups["build"], "dev": groups["dev"]}
    for lock, lines in wanted.items():
        for name, allowed in applicable(lines, environment).items():
            assert name in locks[lock], f"{name} is not locked; run scripts/lock"
            (pin,) = locks[lock][name]
            assert pin.version in allowed, f"{name} is out of date; run scripts/lock"


def test_the_frameworks_are_pinned_and_stay_out_of_the_other_locks():
    linux = {"sys_platform": "linux", "platform_machine": "x86_64"}
    frameworks, dev = (applicable(entries(name), linux) for name in ("frameworks", "dev"))
    assert all(frameworks[name] == dev[name] for name in frameworks.keys() & dev.keys())
    for name, allowed in applicable(PROJECT["dependency-groups"]["frameworks"], linux).items():
        (pin,) = frameworks[name]
        assert pin.version in allowed
        assert name not in dev
    assert "://" not in (ROOT / "requirements" / "frameworks.txt").read_text()


@pytest.mark.parametrize("name", ["run", "dev"])
def test_every_package_is_pinned_by_hash_and_no_host_is_named(name):
    assert all(re.match(r"[\w.-]+==.*--hash=sha256:", line) for line in entries(name))
    assert "://" not in (ROOT / "requirements" / f"{name}.txt").read_text()
