"""Named arrays in a zip file that says what it is: snapshots, and meshes saved with a scene."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.output import safe_output

Arrays = dict[str, NDArray[Any]]

# What zipfile, NumPy's header parser and a caller that trusts the contents raise on bad bytes.
_DAMAGE = (
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def write_archive(path: str | Path, kind: str, version: int, arrays: Arrays) -> None:
    """Write a file that `numpy.load` reads, replacing any old one in a single step."""
    label = {"format": np.array(f"clothsim {kind}"), "version": np.array(version, np.int32)}
    with safe_output(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, values in (label | arrays).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                npy.write_array(entry, np.asarray(values), allow_pickle=False)


@contextmanager
def read_archive(path: Path, kind: str, version: int) -> Iterator[Arrays]:
    """Yield the arrays. One that the caller finds missing or misshapen is reported as damage."""
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise ClothsimError(f"it is not a clothsim {kind}")
            with zipfile.ZipFile(file) as archive:

                def read(name: str) -> NDArray[Any]:
                    with archive.open(name) as entry:
                        return npy.read_array(entry, allow_pickle=False)

                names = archive.namelist()
                if "format.npy" not in names or str(read("format.npy")) != f"clothsim {kind}":
                    raise ClothsimError(f"it is not a clothsim {kind}")
                if (found := int(read("version.npy"))) > version:
                    raise ClothsimError(
                        f"the {kind} has format version {found}, and this clothsim reads up to "
                        f"{version}; upgrade clothsim"
                    )
                arrays = {name.removesuffix(".npy"): read(name) for name in names}
        yield arrays
    except OSError as error:
        raise ClothsimError(f"cannot read {path}: {error.strerror or error}") from None
    except ClothsimError as error:
        raise ClothsimError(f"{path}: {error}") from None
    except _DAMAGE:
        raise ClothsimError(
            f"{path}: the {kind} is truncated or damaged; save or copy it again"
        ) from None


def in_folder(folder: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """The arrays, named `folder/NAME`."""
    return {f"{folder}/{name}": values for name, values in arrays.items()}


def from_folder(folder: str, arrays: Arrays) -> Arrays:
    """The inverse of `in_folder`."""
    prefix = f"{folder}/"
    return {name[len(prefix) :]: array for name, array in arrays.items() if name.startswith(prefix)}
