"""Scenes as people type them: other spellings, masks, Windows paths and the wrong kind of file."""

import argparse
import typing

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from pydantic import TypeAdapter

from clothsim import ClothsimError, Mesh, Scene, Simulation, load_scene
from clothsim.cli import record
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_values
from clothsim.model.scene_files.loading import parse_assignment
from clothsim.model.schema import Section
from clothsim.storage.opening import open_source


def choices_in(annotation, outer=None):
    """Every enumerated value of the schema, with the type that checks it."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        yield from ((value, outer or annotation) for value in parts)
    elif isinstance(annotation, type) and issubclass(annotation, Section):
        for field in annotation.model_fields.values():
            yield from choices_in(field.rebuild_annotation())
    else:
        for part in parts:
            yield from choices_in(part, annotation if origin is typing.Annotated else outer)


def test_every_enumerated_value_takes_any_letter_case():
    choices = list(choices_in(Scene))
    assert {"auto", "centre", "z", "sphere", "left", "twill"} <= {value for value, _ in choices}
    for value, kind in choices:
        assert TypeAdapter(kind).validate_python(value.upper()) == value


def test_both_spellings_give_the_same_scene():
    def scene(color, centre):
        cloth = {"grid": {"origin": centre}, color: "#102030", f"back_{color}": "#FFaa00"}
        cloth["appearance"] = {f"pattern_{color}": "#405060"}
        return load_scene({"cloth": [cloth], "collider": [{"shape": "box", color: "#708090"}]})

    assert scene("colour", "Center") == scene("color", "centre")
    edited = with_values(scene("color", "centre"), {"cloth.colour": "#ff0000"})
    assert edited.cloth[0].color == (1, 0, 0)
    with pytest.raises(ClothsimError, match="both `color` and `colour`"):
        load_scene({"cloth": [{"grid": {}, "color": "#000000", "colour": "#ffffff"}]})


def test_names_outside_a_scene_take_any_letter_case_too():
    assert load_scene("Drape") == load_scene("drape")
    with Simulation(load_scene("benchmark"), "NumPy", "CPU") as simulation:
        assert (simulation.backend, simulation.device) == ("numpy", "cpu")
    parser = argparse.ArgumentParser()
    record.add_arguments(parser)
    flags = parser.parse_args(["--out", "a.png", "--quality", "Low", "--view", "STRAIN"])
    assert (flags.quality, flags.view) == ("low", "strain")


def pinning(vertices, **more):
    pin = {"vertices": vertices, **more}
    return load_scene({"cloth": [{"grid": {"vertices": [4, 3]}, "pins": [pin]}]})


@given(mask=arrays(bool, 12).filter(np.any))
def test_a_mask_pins_the_vertices_that_it_marks(mask):
    marked = [vertex for vertex in range(12) if mask[vertex]]
    for form in (mask, mask.tolist(), list(mask), mask.reshape(3, 4)):
        assert assemble(pinning(form)).pinned.tolist() == marked
    edited = with_values(pinning([0]), {"cloth.0.pins.0.vertices": mask})
    assert assemble(edited).pinned.tolist() == marked


def test_a_mask_counts_in_the_pins_own_grid():
    assert assemble(pinning([False, False, False, True], grid=2)).pinned.tolist() == [11]


@pytest.mark.parametrize(
    ("vertices", "words"),
    [
        (np.ones(11, bool), r"shape \(11,\); give one value for each of the 12"),
        (np.ones((4, 3), bool), r"shape \(4, 3\)"),
        (np.zeros(12, bool), "select at least one"),
        ([True, 5], "an index, not true or false"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(vertices, words):
    with pytest.raises(ClothsimError, match=words):
        pinning(vertices)


def test_a_mask_of_numbers_is_warned_of():
    with pytest.warns(UserWarning, match="a mask needs true and false"):
        pinning([0, 1] * 6)


def test_a_mask_is_not_taken_for_other_indices():
    with pytest.raises(ClothsimError, match=r"seam\.0\.vertices\.0\.0: should be an index"):
        load_scene({"cloth": [{"grid": {}}], "seam": [{"vertices": np.eye(2, dtype=bool)}]})
    with pytest.raises(ClothsimError, match="seams need indices"):
        Mesh(np.eye(3), [[0, 1, 2]], seams=[[True, False]])


@pytest.mark.parametrize("name", [r"new\top.obj", r"C:\Users\me\a.obj", r"meshes\shirt.obj"])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_windows_path_in_double_quotes_is_told_the_cure(tmp_path, name, ending):
    (tmp_path / "a.toml").write_text(f'[[cloth]]\nmesh = "{name}"{ending}')
    with pytest.raises(ClothsimError, match="with / or in 'single quotes'"):
        load_scene(tmp_path / "a.toml")


def test_so_is_a_pictures(tmp_path):
    (tmp_path / "a.toml").write_text('[[cloth]]\ngrid = {}\nappearance.image = "art\\rose.png"')
    with pytest.warns(UserWarning, match=r"appearance\.image is ignored: .*'single quotes'"):
        load_scene(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("line", "cure"), [("fabric = “silk”", "straight quotes"), ("scale =\xa02", "no-break")]
)
def test_so_is_text_from_a_word_processor(tmp_path, line, cure):
    (tmp_path / "a.toml").write_text(f"[[cloth]]\n{line}\n", "utf-8")
    with pytest.raises(ClothsimError, match=f"line 2.*{cure}"):
        load_scene(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("name", "words"),
    [("a.FBX", "Import > FBX"), ("a.abc", "Import > Alembic"), ("a.blend", "open it in Blender")],
)
def test_another_3d_format_is_told_how_to_export(name, words):
    for arguments in ([name], ["drape", {"cloth.mesh": name}], ["drape", {}, [name]]):
        with pytest.raises(ClothsimError, match=f"{name}: .*{words}.*Export > glTF"):
            open_source(*arguments)


@pytest.mark.parametrize(
    "line",
    [
        "name = " + "[" * 600 + "]" * 600,
        "name = " + "{a = " * 600 + "1" + "}" * 600,
        "world" + ".a" * 2000 + " = 1",
        "name = " + "9" * 5000,
    ],
    ids=["lists", "tables", "key", "digits"],
)
def test_toml_that_python_cannot_hold_is_refused_in_a_file_or_an_assignment(tmp_path, line):
    (tmp_path / "a.toml").write_text(line)
    with pytest.raises(ClothsimError, match=r"a\.toml: .*(too deeply|too many digits)"):
        load_scene(tmp_path / "a.toml")
    with pytest.raises(ClothsimError, match=r"^.{,50}: .*(too deeply|too many digits)"):
        open_source("drape", dict([parse_assignment(line)]))


def test_a_lone_table_needs_no_double_brackets(tmp_path):
    text = "[cloth]\ngrid = {}\n[collider]\nshape = 'box'\n[seam]\nsides = ['left', 'right']\n"
    (tmp_path / "a.toml").write_text(text)
    scene = load_scene(tmp_path / "a.toml")
    assert len(scene.cloth) == len(scene.collider) == len(scene.seam) == 1


def test_a_mesh_that_is_set_is_also_looked_for_beside_the_scene(tmp_path):
    (tmp_path / "a.toml").write_text("[[cloth]]\ngrid = {}\n")
    (tmp_path / "one.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 3 2\n")
    assert len(open_source(tmp_path / "a.toml", {"cloth.mesh": "one.obj"}).scene.cloth[0].mesh) == 3
