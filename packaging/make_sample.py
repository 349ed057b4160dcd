"""Draw the start screen's picture with the generator: python packaging/make_sample.py ASSETS"""

import sys
from pathlib import Path

import cv2
import numpy as np

from manikin import resources
from manikin.core.body.skeleton import pose_from_world, turn
from manikin.core.formats.photo import encode_jpeg
from manikin.core.render.orbit import Orbit
from manikin.core.synth.assets import load_assets
from manikin.core.synth.backgrounds import cast_shadow
from manikin.core.synth.lighting import Light
from manikin.core.synth.people import draw_person
from manikin.core.synth.poses import draw_pose
from manikin.core.synth.rng import Rng
from manikin.core.synth.stage import Stage

PERSON_SEED, POSE_SEED = 88, 10
SIZE = (800, 1200)
LIGHT = Light(
    np.array([-0.45, 0.6, 0.66]), np.full(3, 0.5), np.outer((0.58, 0.05, 0.1, 0.1, 0, 0, 0, 0, 0), (1, 1, 1)), 0.03
)


def draw_sample(assets, person_seed=PERSON_SEED, pose_seed=POSE_SEED, size=SIZE):
    rng = Rng(0, person_seed)
    pose = pose_from_world(turn(y=8) @ draw_pose(Rng(0, pose_seed), [])[0])
    meshes = draw_person(rng, assets).posed(pose, np.zeros(3))[0]
    meshes = [mesh.moved(np.eye(3), (0, -meshes[0].vertices[:, 1].min(), 0)) for mesh in meshes]
    orbit = Orbit.framing(meshes[0].vertices, size[0] / size[1], pitch=6, fill=0.85)
    stage = Stage(orbit.camera((2 * size[0], 2 * size[1])))
    stage.add(meshes)
    person = cv2.resize(stage.lit(LIGHT, meshes, np.array([0, 0.9, 0])), size, interpolation=cv2.INTER_AREA)
    wall = cv2.resize(np.uint8([[(188, 202, 216)], [(205, 213, 222)], [(214, 216, 220)], [(196, 192, 188)]]), size)
    wall = cast_shadow(rng, wall, orbit.camera(size), meshes[0].vertices * (1, 0.12, 1), LIGHT.direction)
    return (person[..., :3] + wall * (1 - person[..., 3:] / 255)).clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    resources.SAMPLE_PICTURE.write_bytes(encode_jpeg(draw_sample(load_assets(Path(sys.argv[1]))[0]), 90))
