"""Bake resources/body.npz from Anny: python packaging/bake_body.py

Labels, weights and saved avatars all depend on the result, so a change here means retraining.
"""

import itertools
from functools import partial

import anny
import numpy as np
import torch
from bake_physique import bake_physique
from bake_segments import bake_segments, islands_of
from scipy.spatial import ConvexHull, KDTree

from manikin import resources
from manikin.core.base.arrays import smoothstep, unit
from manikin.core.body import anatomy
from manikin.core.body.mesh import edges, neighbour_mean, vertex_normals
from manikin.core.body.model import BUILD_STEPS
from manikin.core.body.skeleton import strongest_bones
from manikin.core.outfit import skirt

KEPT_VERTICES = np.r_[0:13380, 14598:14742]  # MakeHuman's body and eyes
BUILD_COMPONENTS = 36
YOUNG_ADULT = 2 / 3  # on Anny's age scale, where 1 is old
STATURE = 0.39  # on Anny's height scale; gives 1.64 m to 1.78 m
MOUTH_ISLAND = (0.38, 0.74)
FLOOR = 0.82  # Anny's soles are this far below its origin

MODIFIERS = {
    "upper_arm_length": ["measure-upperarm-length-incr"],
    "forearm_length": ["measure-lowerarm-length-incr"],
    "thigh_length": ["measure-upperleg-height-incr"],
    "calf_length": ["measure-lowerleg-height-incr"],
    "torso_length": ["measure-napetowaist-dist-incr"],
    "neck_length": ["measure-neck-height-incr"],
    "shoulder_width": ["measure-shoulder-dist-incr"],
    "head_size": ["head-scale-vert-incr", "head-scale-horiz-incr", "head-scale-depth-incr"],
    "chest_girth": ["measure-bust-circ-incr"],
    "waist_girth": ["measure-waist-circ-incr"],
    "hip_girth": ["measure-hips-circ-incr"],
    "thigh_girth": ["measure-thigh-circ-incr"],
    "calf_girth": ["measure-calf-circ-incr"],
    "upper_arm_girth": ["measure-upperarm-circ-incr"],
    "neck_girth": ["measure-neck-circ-incr"],
    "belly": ["stomach-pregnant-incr"],
    "face_width": ["head-scale-horiz-incr"],
    "face_fullness": ["head-fat-incr"],
    "face_chin_height": ["chin-height-incr"],
    "face_chin_width": ["chin-width-incr"],
    "face_nose_width": ["nose-scale-horiz-incr"],
    "face_nose_depth": ["nose-scale-depth-incr"],
    "face_nose_height": ["nose-trans-up"],
    "face_mouth_width": ["mouth-scale-horiz-incr"],
    "face_mouth_height": ["mouth-trans-up"],
    "face_lips": ["mouth-lowerlip-volume-incr", "mouth-upperlip-volume-incr"],
    "face_eye_spacing": ["l-eye-trans-out", "r-eye-trans-out"],
    "face_eye_size": ["l-eye-scale-incr", "r-eye-scale-incr"],
}
EXPRESSIONS = {
    "expression_smile": ["mouthSmileLeft", "mouthSmileRight"],
    "expression_open_mouth": ["jawOpen"],
    "expression_blink": ["eyeBlinkLeft", "eyeBlinkRight"],
    "expression_raised_brows": ["browInnerUp", "browOuterUpLeft", "browOuterUpRight"],
    "expression_frown": ["browDownLeft", "browDownRight", "mouthFrownLeft", "mouthFrownRight"],
}


def load_anny():
    return anny.Anny(topology="anny-full", local_changes="default", facial_actions="all", skinning_method="lbs")


def phenotype(build):
    masculinity, age, muscle, weight = map(float, build)
    age = YOUNG_ADULT + age * (1 - YOUNG_ADULT)
    return {"gender": 1 - masculinity, "age": age, "muscle": muscle, "weight": weight, "height": STATURE}


def to_our_frame(points):
    x, y, z = np.moveaxis(points.detach().numpy(), -1, 0)
    return np.stack([x, z + FLOOR, -y], axis=-1)


def rest_points(model, build=(0.5,) * 4, **changes):
    output = model(phenotype_kwargs=phenotype(build), **changes)
    return to_our_frame(torch.cat([output["rest_vertices"][0, KEPT_VERTICES], output["rest_bone_heads"][0]]))


def bake_shapes(model):
    mean = rest_points(model)
    anchors = itertools.product(*(np.linspace(0, 1, steps) for steps in BUILD_STEPS))
    builds = np.stack([rest_points(model, build) - mean for build in anchors])
    grid, scales, components = np.linalg.svd(builds.reshape(len(builds), -1), full_matrices=False)
    basis = [*(scales[:, None] * components)[:BUILD_COMPONENTS].reshape(BUILD_COMPONENTS, -1, 3)]
    for argument, table in (("local_changes_kwargs", MODIFIERS), ("facial_actions", EXPRESSIONS)):
        basis += [rest_points(model, **{argument: dict.fromkeys(names, 1.0)}) - mean for names in table.values()]
    physique = bake_physique(model.local_change_labels, partial(rest_points, model))
    basis += physique.values()
    step = 2.0**-16  # rounding to 15 micrometres lets the file compress
    return {
        "mean": mean.astype(np.float32),
        "basis": (np.round(np.array(basis) / step) * step).astype(np.float16),
        "build_grid": grid[:, :BUILD_COMPONENTS].reshape(*BUILD_STEPS, -1).astype(np.float32),
        "modifier_names": np.array([*MODIFIERS, *EXPRESSIONS, *physique]),
    }


def bake_topology(model):
    """MakeHuman's faces and UVs, with the small islands moved to make room for the skirt's."""
    renumbered = np.full(len(model.template_vertices), -1)
    renumbered[KEPT_VERTICES] = np.arange(len(KEPT_VERTICES))
    faces = renumbered[model.faces.numpy()]
    kept = (faces >= 0).all(axis=1)
    corners = model.face_texture_coordinate_indices.numpy()[kept]
    uv = model.texture_coordinates.numpy()[corners] * (1, -1) + (0, 1)
    island = islands_of(corners)
    eyes = 0
    for number in np.unique(island):
        own = uv[island == number]
        centre = (own.min(axis=(0, 1)) + own.max(axis=(0, 1))) / 2
        if centre[0] > 0.75 and centre[1] > 0.85:  # the inside of the mouth
            uv[island == number] = (own - centre) * 0.55 + MOUTH_ISLAND
        elif centre[0] > 0.75 and centre[1] < 0.1:
            uv[island == number] = (own - centre) * 0.065 / np.ptp(own, axis=(0, 1)) + (0.05, 0.52 + 0.08 * eyes)
            eyes += 1
    return faces[kept].astype(np.int32), uv.astype(np.float32), island


def bake_shoes(vertices, faces):
    """Each foot shrink-wrapped onto its own convex hull, so that the toes close."""
    smooth = neighbour_mean(faces, len(vertices))
    shod = vertices.copy()
    for sign in (1, -1):
        foot = np.flatnonzero((vertices[:, 1] < 0.11) & (sign * vertices[:, 0] > 0))
        planes = ConvexHull(vertices[foot]).equations
        amount = smoothstep(0.1, 0.05, vertices[foot, 1])[:, None]
        tip = vertices[foot, 2].max()
        toes = smoothstep(tip - 0.1, tip - 0.07, vertices[foot, 2])[:, None]
        heel, ball = (vertices[foot][abs(vertices[foot, 2] - z) < 0.02].mean(axis=0) for z in (0.0, tip - 0.08))
        for passes in [4] * 15 + [1] * 15:
            for _ in range(passes):
                shod[foot] += 0.8 * toes * ((smooth @ shod)[foot] - shod[foot])
            core = heel + np.clip((shod[foot, 2:] - heel[2]) / (ball[2] - heel[2]), 0, 1) * (ball - heel)
            rays = shod[foot] - core
            reach = (0.004 - core @ planes[:, :3].T - planes[:, 3]) / np.maximum(rays @ planes[:, :3].T, 1e-9)
            shod[foot] = vertices[foot] + amount * (core + rays * reach.min(axis=1, keepdims=True) - vertices[foot])
    return shod - vertices


def surroundings(vertices, faces, radius):
    """For each vertex, weights by area and distance over the nearby surface that faces its way."""
    corners = vertices[faces]
    face_area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    area = np.bincount(faces.ravel(), np.repeat(face_area, 3))
    normals, tree = vertex_normals(vertices, faces), KDTree(vertices)
    for vertex, point in enumerate(vertices):
        near = np.array(tree.query_ball_point(point, 2 * radius))
        closeness = np.exp(-((vertices[near] - point) ** 2).sum(axis=1) / radius**2)
        weights = area[near] * closeness * (normals[near] @ normals[vertex] > -0.2)
        yield near, weights, unit(weights @ normals[near])


def bake_drape(vertices, faces, vertex_part):
    """The torso with its small features smoothed away and its hollows spanned, as under a shirt."""
    smooth = neighbour_mean(faces, len(vertices))
    amount = np.isin(vertex_part, anatomy.TORSO).astype(float)
    for _ in range(4):
        amount = np.minimum(amount, smooth @ amount)
    draped = vertices.copy()
    for _ in range(10):
        draped += 0.6 * amount[:, None] * (smooth @ draped - draped)
    for _ in range(3):
        before = draped.copy()
        for vertex, (near, weights, normal) in enumerate(surroundings(before, faces, 0.035)):
            if amount[vertex]:
                offsets = before[near] - before[vertex]
                height = offsets @ normal
                spread = (offsets**2).sum(axis=1) - height**2
                dome = np.polyfit(spread, height, 1, w=np.sqrt(weights))[1]
                draped[vertex] += amount[vertex] * max(dome, np.average(height, weights=weights)) * normal
    return draped - vertices


def bake_outward(vertices, faces, vertex_part, joint):
    smooth = neighbour_mean(faces, len(vertices))
    outward = np.array([normal for _, _, normal in surroundings(vertices, faces, 0.035)])
    for _ in range(15):
        outward = unit(smooth @ outward)
    # Ears and nostrils point every way: hair stands off from the skull's axis instead.
    skull = joint("head") + np.array([0, 0.04, 0.0])
    axis = np.column_stack([np.zeros(len(vertices)), np.minimum(vertices[:, 1], skull[1]), [skull[2]] * len(vertices)])
    on_head = np.isin(vertex_part, anatomy.HEAD) * smoothstep(-0.09, -0.03, vertices[:, 1] - joint("head")[1])
    return unit(outward + on_head[:, None] * (unit(vertices - axis) - outward))


def bake_keypoints(vertices, joint, mouth):
    coco = torch.load(anny.paths.get_anny_root_dir() / "data/keypoints/coco.pth", weights_only=True)
    weights = {name: values.numpy()[KEPT_VERTICES] for name, values in coco.items()}
    tree = KDTree(vertices)

    def near(point, count):
        return np.bincount(np.atleast_1d(tree.query(point, count)[1]), minlength=len(vertices))

    lips = mouth[mouth[:, 2] > mouth[:, 2].max() - 0.016]
    for side, sign in (("left", 1), ("right", -1)):
        weights[f"{side}_index_knuckle"] = near(joint(f"finger2-1.{side[0].upper()}"), 24)
        weights[f"{side}_little_knuckle"] = near(joint(f"finger5-1.{side[0].upper()}"), 24)
        weights[f"{side}_mouth"] = near(lips[np.argmax(sign * lips[:, 0])], 4)
    jaw = vertices[(abs(vertices[:, 0]) < 1e-3) & (abs(vertices[:, 1] - lips[:, 1].mean()) < 0.07)]
    weights["chin"] = near(jaw[np.argmax(jaw[:, 2] - 1.5 * jaw[:, 1])], 1)
    return np.array([weights[name] / weights[name].sum() for name in anatomy.KEYPOINTS], np.float32)


def section(vertices, faces, origin, normal, count):
    """`count` vertices spread round the cut that a plane makes through `faces`."""
    pairs = edges(faces)
    height = (vertices - origin) @ normal
    pairs = pairs[height[pairs].prod(axis=1) < 0]
    nearer = np.unique(np.where(abs(height[pairs[:, 0]]) < abs(height[pairs[:, 1]]), pairs[:, 0], pairs[:, 1]))
    chosen = [nearer[0]]
    while len(chosen) < count:
        chosen.append(nearer[KDTree(vertices[chosen]).query(vertices[nearer])[0].argmax()])
    return chosen


def bake():
    model = load_anny()
    shapes = bake_shapes(model)
    faces, uv, island = bake_topology(model)
    vertices, joints = np.split(shapes["mean"].astype(float), [len(KEPT_VERTICES)])

    def joint(name):
        return joints[model.bone_labels.index(name)]

    weights = np.zeros((len(model.template_vertices), len(joints)))
    np.add.at(weights, (np.arange(len(weights))[:, None], model.vertex_bone_indices), model.vertex_bone_weights.numpy())
    skin_bones, skin_weights = strongest_bones(weights[KEPT_VERTICES], 12)
    part = bake_segments(vertices, faces, uv, island, joint)
    vertex_part = np.zeros(len(vertices), int)
    vertex_part[faces] = part[:, None]
    shod, draped = bake_shoes(vertices, faces), bake_drape(vertices, faces, vertex_part)
    below_arms = faces[np.isin(part, anatomy.TORSO + anatomy.LEGS + anatomy.FEET)]
    heights = np.linspace(joint("spine04")[1] + 0.03, joint("foot.L")[1] - 0.01, skirt.LEVELS)
    mouth = vertices[faces[np.linalg.norm(uv[:, 0] - MOUTH_ISLAND, axis=1) < 0.055]].reshape(-1, 3)
    np.savez_compressed(
        resources.BODY,
        **shapes,
        part=part,
        faces=faces,
        uv=uv,
        bone_names=np.array(model.bone_labels),
        parents=np.array(model.bone_parents, np.int32),
        skin_bones=skin_bones,
        skin_weights=skin_weights,
        shod=shod.astype(np.float16),
        draped=draped.astype(np.float16),
        outward=bake_outward(vertices + shod + draped, faces, vertex_part, joint).astype(np.float16),
        keypoint_weights=bake_keypoints(vertices, joint, mouth),
        skirt_rings=np.array([section(vertices, below_arms, (0, y, 0), (0, 1, 0), 48) for y in heights], np.int32),
        makehuman_base=to_our_frame(model(phenotype_kwargs=phenotype([0.5] * 4))["rest_vertices"][0]).astype("f4"),
    )


if __name__ == "__main__":
    bake()
