"""Draw the start screen's picture with the generator's pieces: python packaging/make_sample.py ASSETS"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from manikin import resources
from manikin.core.base.arrays import to_bytes
from manikin.core.body import physique
from manikin.core.body.anatomy import Material
from manikin.core.body.head import expression_of, expression_steps, load_head
from manikin.core.body.model import EYE_VERTICES, load_body
from manikin.core.body.skeleton import pose_from_world, turn
from manikin.core.formats.photo import encode_jpeg
from manikin.core.outfit.head.kinds import HAIR_STYLES
from manikin.core.outfit.parts import Part
from manikin.core.render.orbit import Orbit
from manikin.core.render.raster import interpolate
from manikin.core.synth import faces, outfits, tubes
from manikin.core.synth.assets import load_assets
from manikin.core.synth.backgrounds import cast_shadow
from manikin.core.synth.canvas import Canvas, places
from manikin.core.synth.close_ups.complexion import Complexion
from manikin.core.synth.fabrics import Fabric
from manikin.core.synth.headwear import HeadParts
from manikin.core.synth.lighting import Light
from manikin.core.synth.panels import Outfit
from manikin.core.synth.people import Person
from manikin.core.synth.poses import still_pose
from manikin.core.synth.rng import Rng
from manikin.core.synth.stage import Stage
from manikin.core.synth.tailoring import Tailor

SEED = 11  # of the cut, the folds, the face and the pose
SIZE = (800, 1200)
TONE, HAIR = 0.3, np.array([0.3, 0.16, 0.09])
JACKET, TOP, JEANS, BOOTS = (186, 92, 44), (238, 232, 218), (58, 80, 116), (74, 48, 34)
LIGHT = Light(
    np.array([-0.35, 0.45, 0.82]), np.full(3, 0.42), np.outer((0.68, 0.05, 0.1, 0.1, 0, 0, 0, 0, 0), (1, 1, 1)), 0.02
)


def cloth(rng, assets, colour):
    fabric = Fabric(rng, assets)
    fabric.sheet = to_bytes(np.divide(colour, 255) * rng.normal(1, 0.025, (*fabric.sheet.shape[:2], 1)))
    return fabric


def dressed_person(rng, assets):
    body, at = load_body(), places()
    shape = body.average_shape
    shape[:2], shape[body.modifier("weight")] = (0, 0.15), physique.weight_for(21)
    shape = physique.typical_shape(shape, 1.7, 21)
    bare, joints = np.split(
        np.concatenate(body.rest(shape)) + load_head().steps(0.7 * load_head().usual), [body.vertex_count]
    )
    bare = bare + expression_steps(expression_of({"mouthSmile": 0.3, "cheekSquint": 0.15}))
    fitted = {tube: tube.fitted(bare + body.draped) for tube in (tubes.trunk(), *tubes.sleeves(), *tubes.legs())}
    fitted[tubes.trunk()], slack = tubes.slack(fitted[tubes.trunk()])
    tailor, top = Tailor(rng, assets, slack), cloth(rng, assets, TOP)
    panels = tailor.top(top, 1.02, True, True, True)
    panels += tailor.trousers(cloth(rng, assets, JEANS), 1.04, 0.13, 0.005, faces.skin_colour(TONE))
    outfit = Outfit.layered(panels + tailor.outer(cloth(rng, assets, JACKET), 0.9, 1.02), fitted, 1)

    canvas = Canvas(faces.bare_skin(rng, assets, TONE))
    outfits.paint_underlayer(canvas, top, Material.TROUSERS)
    canvas.paint((at.feet | at.legs) & (at.y < 0.15), np.divide(BOOTS, 255), Material.SHOE)
    canvas.paint(at.feet & (at.y < 0.018), np.full(3, 0.1))
    outfit.print_on(canvas, 0)
    hair = HeadParts.of(rng, assets, (Part.usual("hair", **HAIR_STYLES["wavy"] | {"back": 40, "front": 33}),), HAIR)
    outer, texture = bare + body.draped + body.shod, canvas.texture()
    return Person(shape, TONE, bare, outer, joints, texture, texture, outfit, 0, [], head_parts=hair)


def paint_features(rng, stage):
    """On a stage that holds only the body."""
    body, shown = load_body(), stage.raster.face >= 0
    face = stage.raster.face[shown]
    points = interpolate(face, stage.raster.barycentric[shown], body.mean_vertices[body.faces])
    features = Complexion(rng, points, stage.surface[shown, :3])
    features.brows(HAIR, feminine=True)
    features.eyes(body.faces[face, 0] >= body.vertex_count - EYE_VERTICES, made_up=True)
    features.lips(np.zeros(len(face), bool), made_up=True)
    stage.surface[shown, :3] = to_bytes(features.colours / 255)


def draw_sample(assets, seed=SEED, size=SIZE):
    rng = Rng(seed)
    world = still_pose(rng)
    world[4:6] = np.eye(3)  # looking ahead
    meshes = dressed_person(rng, assets).posed(pose_from_world(turn(y=6) @ world, (0.25, 0.25)), np.zeros(3))[0]
    meshes = [
        replace(mesh, vertices=mesh.vertices - np.float32([0, meshes[0].vertices[:, 1].min(), 0])) for mesh in meshes
    ]
    orbit = Orbit.framing(meshes[0].vertices, size[0] / size[1], pitch=4, fill=0.88)
    stage = Stage(orbit.camera((2 * size[0], 2 * size[1])))
    stage.add(meshes[:1])
    paint_features(rng, stage)
    stage.add(meshes[1:])
    person = cv2.resize(stage.lit(LIGHT, meshes, np.array([0, 0.9, 0])), size, interpolation=cv2.INTER_AREA)
    wall = cv2.resize(np.uint8([[(188, 202, 216)], [(205, 213, 222)], [(214, 216, 220)], [(196, 192, 188)]]), size)
    wall = cast_shadow(rng, wall, orbit.camera(size), meshes[0].vertices * (1, 0.12, 1), LIGHT.direction)
    return (person[..., :3] + wall * (1 - person[..., 3:] / 255)).clip(0, 255).astype(np.uint8)


if __name__ == "__main__":
    resources.SAMPLE_PICTURE.write_bytes(encode_jpeg(draw_sample(load_assets(Path(sys.argv[1]))[0]), 92))
