"""What needs OpenGL. All the commands run in one child, since a process picks its platform once."""

import io
import subprocess
import sys

import av
import numpy as np
import pygltflib
import pytest
import trimesh
from PIL import Image

SCENE = """
world = { gravity = [0, 0, 0], air_density = 0, self_collision = false, substeps = 1 }
camera = { azimuth = 0, elevation = 0, target = [0, 0, 0], distance = 3 }
[[cloth]]
grid = { vertices = 2 }
rotate = [90, 0, 0]
color = "#808080"
appearance = { pattern = "plain", weave = "smooth" }
pins = [{ vertices = [0, 1, 2, 3], keyframes = [{ time = 1, move = [9, 0, 0] }] }]
"""
RECORD = "record --size 96x54 --quality low --fps 24 --frames"
PRINT = "--include looks --still --frames 0 --set cloth.appearance.image=print.png"
EDGE_ON = "--transparent --quality medium --set camera.azimuth=90 --set camera.distance=0.65"
COMMANDS = [
    f"{RECORD} 2 --transparent --out a.webm",
    f"{RECORD} 2 --transparent --out a.mov",
    f"{RECORD} 1 --transparent --out sharp.png",
    f"{RECORD} 1 --transparent --motion-blur --out blurred.png",
    f"{RECORD} 1 --set studio.backdrop=#00b140 --set studio.light_azimuth=0 --out front.png",
    f"{RECORD} 1 --set studio.lighting=sunset --set studio.light_azimuth=0 --out sunset.png",
    f"{RECORD} 1 --set studio.light_azimuth=90 --out side.png",
    f"{RECORD} 1 {EDGE_ON} --out hem.png",
    f"{RECORD} 1 {EDGE_ON} --set cloth.appearance.edging=false --out bare.png",
    f"run {PRINT} --out a.glb",
    f"run {PRINT} --out a.obj",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    (folder / "a.toml").write_text(SCENE)
    quarters = np.uint8([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (0, 0, 0, 0)]])
    Image.fromarray(quarters.repeat(8, 0).repeat(8, 1)).save(folder / "print.png")
    script = "import sys, clothsim.cli as c; sys.exit(any(c.main(w.split()) for w in sys.argv[1:]))"
    commands = [f"{command} a.toml --backend numpy" for command in COMMANDS]
    subprocess.run([sys.executable, "-c", script, *commands], cwd=folder, check=True)
    return folder


def picture(folder, name):
    return np.array(Image.open(folder / f"{name}_0000.png"), int)


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx-vp9"), ("a.mov", "prores")])
def test_a_video_keeps_its_alpha_and_its_rate(folder, name, codec):
    with av.open(str(folder / name)) as container:
        stream, decoder = container.streams.video[0], av.CodecContext.create(codec, "r")
        assert stream.average_rate == 24
        if codec == "prores":  # FFmpeg's own VP9 decoder would drop the alpha.
            decoder = stream.codec_context
            assert decoder.codec_tag == "ap4h"
        frames = [frame for packet in container.demux() for frame in decoder.decode(packet)]
    first, wanted = frames[0].to_ndarray(format="rgba").astype(int), picture(folder, "sharp")
    assert len(frames) == 2 and np.abs(first - wanted)[..., 3].mean() < 1
    assert first[27, 48] == pytest.approx(wanted[27, 48], abs=4) and first[0, 0, 3] < 2


def test_no_pin_shows_and_blur_spreads_an_edge_over_half_a_frame(folder):
    sharp, blurred = (picture(folder, name) for name in ("sharp", "blurred"))
    assert np.ptp(sharp[sharp[..., 3] > 30][:, :3], axis=1).max() < 20
    row, pixels_a_metre = blurred[27, :, 3], 54 / (6 * np.tan(np.radians(16)))
    assert row.sum() == pytest.approx(sharp[27, :, 3].sum(), rel=0.02)
    smeared = ((row > 10) & (row < 245)).sum() / 2
    assert smeared == pytest.approx(9 / 48 * pixels_a_metre, abs=1)


def test_the_backdrop_and_the_lamps_are_the_scenes(folder):
    front, sunset, side = (picture(folder, name) for name in ("front", "sunset", "side"))
    assert (front[:8] == (0x00, 0xB1, 0x40)).all()
    assert front[27, 48, 0] > side[27, 48, 0] + 30
    assert sunset[27, 48, 0] - sunset[27, 48, 2] > front[27, 48, 0] - front[27, 48, 2] + 20


def test_cloth_seen_edge_on_has_the_thickness_of_its_hem(folder):
    hem, bare = (picture(folder, name)[27, :, 3].sum() / 255 for name in ("hem", "bare"))
    metres_a_pixel = 2 * 0.15 * np.tan(np.radians(16)) / 54
    assert bare == 0 and 0.002 < hem * metres_a_pixel < 0.004  # The fabric is 4 mm thick.


@pytest.mark.parametrize("name", ["a.glb", "a.obj"])
def test_a_print_is_baked_where_it_was_seen(folder, name):
    mesh = trimesh.load_mesh(folder / name)
    if name == "a.glb":
        file = pygltflib.GLTF2().load(folder / name)
        view = file.bufferViews[file.images[0].bufferView]
        image = Image.open(io.BytesIO(file.binary_blob()[view.byteOffset :][: view.byteLength]))
    else:
        image = mesh.visual.material.image
    colours = trimesh.visual.uv_to_color(0.1 + 0.8 * mesh.visual.uv, image)[:, :3]
    wanted = {(-1, 1): (255, 0, 0), (1, 1): (0, 255, 0), (-1, -1): (0, 0, 255), (1, -1): [128] * 3}
    for (x, y, _), colour in zip(np.sign(mesh.vertices), colours, strict=True):
        assert colour.astype(int) == pytest.approx(wanted[x, y], abs=3)
