"""Wavefront OBJ.

The libraries renumber vertices by their UVs or skip `l` records, and caches and sewing need
both, so it is parsed here: a block of lines at a time, with no Python loop over the lines.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.polygons import (
    LARGEST_BYTES,
    Integers,
    Polygons,
    check_count,
    cut_short,
)
from clothsim.formats.meshes.textures import as_texture, material_pictures, read_beside
from clothsim.formats.text import decode_text, plain_bytes

_BLOCK_BYTES = 2**22
_STARTS_A_NUMBER = np.isin(np.arange(256), list(b"0123456789+-."))
_INDEX_RECORD = re.compile(rb"(?:[-+]?\d{1,18}(?:/(?:[-+]?\d{1,18})?){0,2}(?: |$))*")


class _Block:
    """Whole lines of the file. `first` is the number of the first one."""

    def __init__(self, text: bytes, first: int) -> None:
        self.text, self.first = text, first
        self._bytes = np.frombuffer(text + b"\n" * 8, np.uint8)
        self.ends = np.flatnonzero(self._bytes[: len(text)] == ord("\n")) + 1
        self._starts = np.append(0, self.ends[:-1])

    def find(self, keyword: bytes) -> Integers:
        lines = np.flatnonzero(self._bytes[self._starts] == keyword[0])
        for offset, letter in enumerate(keyword[1:] + b" ", 1):
            lines = lines[self._bytes[self._starts[lines] + offset] == letter]
        return lines

    def find_numeric(self, keyword: bytes) -> Integers:
        """Like `find`, without the stray sentences that happen to begin with the keyword."""
        lines = self.find(keyword)
        keep = _STARTS_A_NUMBER[self._bytes[self._starts[lines] + len(keyword) + 1]]
        for place in np.flatnonzero(~keep):
            keep[place] = sum(map(_is_number, self.value(lines[place]).split())) >= 2
        return np.asarray(lines[keep])

    def value(self, line: int) -> bytes:
        return self.text[self._starts[line] : self.ends[line]].partition(b" ")[2].strip()

    def values(self, lines: Integers, keyword: bytes) -> bytes:
        """The lines without their keyword."""
        chosen = np.zeros(len(self.ends), bool)
        chosen[lines] = True
        mask = np.repeat(chosen, self.ends - self._starts)
        for offset in range(len(keyword)):
            mask[self._starts[lines] + offset] = False
        return bytes(self._bytes[: len(self.text)][mask].data)

    def error(self, line: int, problem: str) -> ClothsimError:
        shown = self.text[self._starts[line] : self.ends[line]].strip().decode(errors="replace")
        return ClothsimError(f"line {self.first + line} ({shown[:60]!r}) {problem}")


def read_positions(path: Path) -> NDArray[np.float64]:
    """(vertices, 3) in the file's order, and nothing else: for one frame of a sequence."""
    if path.stat().st_size > LARGEST_BYTES:
        raise ClothsimError("the file is larger than the limit of 4 GiB; decimate the mesh")
    text = _tidy(path.read_bytes())
    found = [_numbers(block, block.find_numeric(b"v"), b"v", 3) for block in _blocks(text)]
    return np.concatenate([np.empty((0, 3)), *found])


def read(path: Path, limit: int) -> Polygons:
    text = _tidy(path.read_bytes())
    totals = [text.count(b"\n" + key) + text.startswith(key) for key in (b"v ", b"vt ")]
    check_count(totals[0], limit)
    _check_ending(text)
    positions, uvs, corners, uv_corners, sizes, face_lines, edges = [], [], [], [], [], [], []
    named: dict[bytes, dict[int, str]] = {b"o": {}, b"usemtl": {}, b"mtllib": {}}
    vertex_count = uv_count = 0
    furthest: tuple[int, ClothsimError | None] = (-1, None)
    for block in _blocks(text):
        vertex_lines, uv_lines = block.find_numeric(b"v"), block.find_numeric(b"vt")
        positions.append(_numbers(block, vertex_lines, b"v", 3))
        uvs.append(_numbers(block, uv_lines, b"vt", 2))
        for keyword in (b"f", b"l"):
            lines = block.find_numeric(keyword)
            vertex, uv, row = _indices(block, lines, keyword)
            written = vertex
            vertex = _from_zero(vertex, vertex_count + np.searchsorted(vertex_lines, lines)[row])
            if len(vertex):
                worst = vertex.argmin() if vertex.min() < 0 else vertex.argmax()
                error = block.error(
                    lines[row[worst]], f"has the vertex index {written[worst]}, out of range"
                )
                if vertex[worst] < 0:
                    raise error
                if vertex[worst] > furthest[0]:  # The vertex may yet follow.
                    furthest = vertex[worst], error
            if keyword == b"l":
                edges.append(np.column_stack([vertex[:-1], vertex[1:]])[row[:-1] == row[1:]])
                continue
            corners.append(vertex)
            uv_corners.append(_from_zero(uv, uv_count + np.searchsorted(uv_lines, lines)[row]))
            sizes.append(np.bincount(row, minlength=len(lines)))
            face_lines.append(lines + block.first)
        for keyword, found in named.items():
            for line in block.find(keyword):
                found[block.first + line] = decode_text(block.value(line))
        vertex_count, uv_count = vertex_count + len(vertex_lines), uv_count + len(uv_lines)
    if furthest[0] >= vertex_count:
        raise ClothsimError(f"{furthest[1]}: the file has {vertex_count:,} vertices")
    polygons = Polygons(
        np.concatenate(positions),
        np.concatenate(corners),
        np.concatenate(sizes),
        lines=np.concatenate(edges),
    )
    _add_uvs(polygons, np.concatenate(uvs), np.concatenate(uv_corners))
    faces = np.concatenate(face_lines)
    polygons.face_objects = np.searchsorted(list(named[b"o"]), faces)
    if polygons.uvs is not None:
        materials = np.searchsorted(list(named[b"usemtl"]), faces)
        libraries = [*dict.fromkeys(named[b"mtllib"].values())]
        _add_textures(polygons, path, libraries, ["", *named[b"usemtl"].values()], materials)
    return polygons


def _tidy(content: bytes) -> bytes:
    """One record a line, one space between words, no comments."""
    text = plain_bytes(content)
    if b"#" in text:
        text = re.sub(rb"#(?!(?:INF|IND|QNAN))[^\n]*", b"", text)  # 1.#INF is an old NaN.
    if b"\\" in text:
        text = re.sub(rb"\\ *\n(?= *[-+.\d])", b" ", text)
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").removeprefix(b" ")


def _check_ending(text: bytes) -> None:
    """OBJ has no end mark, but a cut through the last record shows."""
    keyword, *words = text[text.rfind(b"\n") + 1 :].split() or [b""]
    if keyword != b"f" or not all(_STARTS_A_NUMBER[word[0]] for word in words):
        return
    forms = {(word.count(b"/"), word.endswith(b"/")) for word in words}
    if len(words) < 3 or len(forms) > 1:
        raise cut_short("it ends in the middle of a face")


def _blocks(text: bytes) -> Iterator[_Block]:
    start, line = 0, 1
    while True:
        end = text.find(b"\n", start + _BLOCK_BYTES)
        block = _Block(text[start : len(text) if end < 0 else end] + b"\n", line)
        yield block
        if end < 0:
            return
        start, line = end + 1, line + len(block.ends)


def _is_number(word: bytes) -> bool:
    try:
        float(word.partition(b"/")[0])
    except ValueError:
        return False
    return True


def _numbers(block: _Block, lines: Integers, keyword: bytes, count: int) -> NDArray[np.float64]:
    """(lines, count). What follows on a line, such as a colour, is ignored."""
    if not len(lines):
        return np.empty((0, count))
    text = block.values(lines, keyword)
    if b"." not in text:  # Some exporters write the decimal comma of their locale.
        text = re.sub(rb",(?=\d)", b".", text)
    if keyword == b"vt":  # v is optional.
        text = text.replace(b"\n", b" 0\n")
    try:
        return np.loadtxt(io.BytesIO(text), usecols=range(count), ndmin=2, comments=None)
    except ValueError:
        pass
    for line, record in zip(lines, text.split(b"\n"), strict=False):
        words = record.split()[:count]
        if len(words) < count or b"/" in record or not all(map(_is_number, words)):
            raise block.error(line, f"needs {count} numbers; the file is truncated or damaged")
    raise cut_short(f"a `{keyword.decode()}` line does not hold plain numbers")


def _indices(block: _Block, lines: Integers, keyword: bytes) -> tuple[Integers, Integers, Integers]:
    """For each corner as written: its vertex, its UV or 0, and its place in `lines`."""
    if not len(lines):
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    text = block.values(lines, keyword).replace(b"//", b"/0/")
    letters = np.frombuffer(text, np.uint8)
    numeric = _STARTS_A_NUMBER[letters]
    starts = np.flatnonzero(numeric[1:] & ~numeric[:-1]) + 1
    signs = np.flatnonzero((letters == ord("-")) | (letters == ord("+")))
    if (
        text.translate(None, b"0123456789+-/ \n")
        or numeric[signs - 1].any()
        or (letters[signs + 1] < ord("0")).any()
    ):
        line = next((n for n in lines if not _INDEX_RECORD.fullmatch(block.value(n))), lines[0])
        raise block.error(line, "needs whole numbers as indices; the file is damaged")
    numbers = np.fromstring(text.replace(b"/", b" "), np.int64, sep=" ")
    follows_slash = np.append(letters[starts - 1] == ord("/"), False)
    first = np.flatnonzero(~follows_slash[:-1])
    uvs = np.where(follows_slash[first + 1], np.append(numbers, 0)[first + 1], 0)
    rows = np.searchsorted(np.flatnonzero(letters == ord("\n")), starts[first])
    return numbers[first], uvs, rows


def _from_zero(indices: Integers, defined: Integers) -> Integers:
    """OBJ counts from 1, or backwards from the last one `defined` so far."""
    return np.where(indices < 0, indices + defined, indices - 1)


def _add_uvs(polygons: Polygons, uvs: NDArray[np.float64], corners: Integers) -> None:
    known = (corners >= 0) & (corners < len(uvs))
    if (~known & (corners != -1)).any():
        polygons.notes.append("ignored UV indices that are out of range")
    if known.any():
        table = np.vstack([uvs.clip(-1e30, 1e30), [0, 0]], dtype=np.float32)
        polygons.uvs = table[np.where(known, corners, -1)]


def _add_textures(
    polygons: Polygons, path: Path, libraries: list[str], names: list[str], materials: Integers
) -> None:
    # A renamed pair of files still names the old library.
    pictures = material_pictures(path.parent, libraries) or material_pictures(
        path.parent, [f"{path.stem}.mtl"] if libraries else []
    )
    if len(names) == 1 and len(pictures) == 1:
        names = list(pictures)
    slots: dict[str, int] = {}
    chosen = np.full(len(names), -1)
    for material in np.unique(materials):
        name = pictures.get(names[material])
        if name is None:
            continue
        if name not in slots:
            texture = as_texture(read_beside(path.parent, name))
            slots[name] = -1 if texture is None else len(polygons.textures)
            if texture is None:
                polygons.notes.append(f"could not read the texture {name}")
            else:
                polygons.textures.append(texture)
        chosen[material] = slots[name]
    polygons.face_textures = chosen[materials]
