import importlib.util
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from clothsim.backends import registry

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")

if "PYTEST_XDIST_WORKER" in os.environ:  # The other workers have the other cores.
    os.environ.setdefault("CLOTHSIM_THREADS", "1")

# The tests keep their timings of this machine apart from the user's.
_STATE = tempfile.TemporaryDirectory(prefix="clothsim-state-")
os.environ["XDG_STATE_HOME"] = _STATE.name

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The optional backends have no contact and are slow; tests/backends/test_frameworks.py covers them.
_ALL_PAIRS = [(name, device) for name, info in registry.BACKENDS.items() for device in info.devices]
OPTIONAL_PAIRS = [pair for pair in _ALL_PAIRS if registry.BACKENDS[pair[0]].optional]
PAIRS = [pair for pair in _ALL_PAIRS if pair not in OPTIONAL_PAIRS]


def _runs_here(pair):
    found = registry.availability(*pair)
    if not found.available:
        pytest.skip(found.reason)
    return found


@pytest.fixture(scope="session", params=PAIRS, ids="-".join)
def any_target(request):
    """Every (backend, device) that runs here, a Vulkan driver in software included."""
    _runs_here(request.param)
    return request.param


@pytest.fixture
def target(any_target):
    """Every (backend, device) that runs here at a useful speed."""
    if any_target[1] != "cpu" and not registry.availability(*any_target).accelerated:
        pytest.skip("a GPU emulated in software is too slow for this test")
    return any_target


@pytest.fixture(scope="module", params=OPTIONAL_PAIRS, ids="-".join)
def framework(request):
    """Every (backend, device) of PyTorch and Paddle that runs here."""
    found = registry.availability(*request.param)
    if not found.available:
        # One that is installed and will not load is a fault, not a reason to skip.
        assert found.device != "cpu" or not importlib.util.find_spec(found.backend), found.reason
        pytest.skip(found.reason)
    return request.param


@pytest.fixture(scope="session")
def fastest():
    """The one that "auto" picks, for long runs. The stages are the same source on all of them."""
    return registry.resolve()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the folder of reference data is not beside this checkout")
    return SHARED


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    """`slow` marks a whole test; `slow("numpy")` only the cases with that in their name."""
    for item in items:
        for mark in item.iter_markers("slow"):
            applies = not mark.args or any(word in item.name for word in mark.args)
            if applies and not config.getoption("--slow"):
                item.add_marker(pytest.mark.skip(reason="slow on a CPU; run it with --slow"))


@pytest.fixture
def crossed(tmp_path):
    """A scene file: a small sheet stands 1 cm deep in a level one, in the plane z = 0.013."""
    path = tmp_path / "crossed.toml"
    path.write_text(
        """
        [world]
        gravity = [0, 0, 0]
        substeps = 12
        [[cloth]]
        grid = { size = [0.6, 0.6], vertices = [5, 5] }
        [[cloth]]
        grid = { size = [0.25, 0.25], vertices = [4, 4] }
        position = [0.02, 0.115, 0.013]
        rotate = [90, 0, 0]
        """
    )
    return path
