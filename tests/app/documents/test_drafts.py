"""Keeping unsaved edits on disk, with no window."""

import os
import threading

import pytest
from app.desktop import wait_for

from clothsim import ClothsimError, load_scene, save_scene
from clothsim.app.documents import autosave
from clothsim.app.documents.autosave import Autosave
from clothsim.app.documents.drafts import Draft
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.model.editing import with_values
from clothsim.model.scene_files.loading import builtin_scenes


@pytest.fixture
def session(sheet, settings, monkeypatch):
    """No scene is ever shown in it, until the test polls it."""
    monkeypatch.setattr(autosave, "_INTERVAL_SECONDS", 0)
    session = Session(load_scene(sheet), "numpy", "cpu", Notices())
    yield session
    session.close()


def left_behind(scene):
    draft = Draft.create(scene)
    draft.write(scene)
    draft.release()
    return draft


def test_every_built_in_scene_comes_back_whole(settings):
    for name in builtin_scenes():
        scene = load_scene(name)
        assert left_behind(scene).read() == scene


def test_a_draft_outlasts_a_mesh_file_and_still_knows_where_the_files_were(settings, tmp_path):
    if os.name == "posix":  # On Windows, links need a privilege.
        (tmp_path / "deep" / "down").mkdir(parents=True)
        settings.rmdir()
        settings.symlink_to(tmp_path / "deep" / "down")
    mesh = tmp_path / "patch.obj"
    mesh.write_text("v 0 0 0\nv 1 0 0\nv 1 0 1\nf 1 2 3\n")
    scene = load_scene(mesh)
    scene = with_values(
        scene, {"name": "../a.b", "cloth.appearance.image": str(tmp_path / "p.png")}
    )
    draft = left_behind(scene)
    save_scene(draft.read(), tmp_path / "again.toml")
    assert 'mesh = "patch.obj"' in (tmp_path / "again.toml").read_text()
    mesh.unlink()
    assert Draft.abandoned()[0].read() == scene


def test_a_draft_is_offered_only_when_its_window_is_gone_and_to_one_window(settings, sheet):
    scenes = [with_values(load_scene(sheet), {"world.drag": drag}) for drag in (1, 2, 3)]
    for written, scene in zip((2000, 1000), scenes, strict=False):
        os.utime(left_behind(scene).path, (written, written))
    live = Draft.create(scenes[2])
    live.write(scenes[2])
    offers = [Draft.abandoned(), Draft.abandoned()]
    assert [(draft.read(), at) for draft, at in offers] == [(scenes[0], 2000), (scenes[1], 1000)]
    assert Draft.abandoned() is None
    offers[0][0].remove()
    offers[1][0].release()
    assert Draft.abandoned()[0].read() == scenes[1]


def test_a_damaged_draft_is_refused_and_can_be_discarded(settings, sheet):
    path = left_behind(load_scene(sheet)).path
    path.write_bytes(path.read_bytes()[:200])
    draft, _ = Draft.abandoned()
    with pytest.raises(ClothsimError, match="damaged"):
        draft.read()
    draft.remove()
    assert not list((settings / "unsaved").iterdir())


def test_a_slow_disk_holds_up_no_frame_and_gets_only_the_latest_edit(session, monkeypatch):
    disk, written, write = threading.Event(), [], Draft.write

    def slow_write(draft, scene):
        assert disk.wait(10)
        written.append(scene.world.drag)
        write(draft, scene)

    monkeypatch.setattr(Draft, "write", slow_write)
    saver = Autosave(session, Notices())
    for drag in (1, 2, 3):
        session.edit(with_values(session.scene, {"world.drag": drag}))
        saver.poll()
    disk.set()
    saver.close()
    assert written == [1, 3]
    assert Draft.abandoned()[0].read() == session.scene


def test_a_folder_that_cannot_be_written_is_reported_once_and_tried_again(session, settings):
    (settings / "unsaved").touch()
    notices = Notices()
    saver = Autosave(session, notices)
    session.edit(with_values(session.scene, {"world.drag": 1}))
    (notice,) = wait_for(lambda: saver.poll() or notices.current(), "a warning")
    assert "would not survive a crash" in notice.text
    (settings / "unsaved").unlink()
    wait_for(lambda: saver.poll() or list(settings.glob("unsaved/*/scene.npz")), "a draft")
    assert notices.current() == [notice]
    saver.close()


def test_a_restored_draft_stays_until_its_scene_has_run(session):
    opened, edited = session.scene, with_values(session.scene, {"world.drag": 1})
    left_behind(edited)
    saver = Autosave(session, Notices())
    saver.restore(Draft.abandoned()[0], edited)
    session.edit(opened)  # As when the worker refuses it.
    saver.close()
    assert Draft.abandoned()[0].read() == edited
