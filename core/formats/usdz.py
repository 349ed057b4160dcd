"""USDZ, through Pixar's own library: a mesh for each part, with skeleton, blend shapes, clip and camera."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..avatar.document import Avatar
from ..avatar.surface import PoseName
from ..base.arrays import Floats
from ..base.errors import ManikinError, extra_needed
from ..base.files import replacing
from ..render.camera import Camera
from .character import CLIPPING, Character
from .materials import CUTOFF, SPECULAR, Maps
from .meshes import Mesh
from .photo import write_png

_FILM_HEIGHT = 0.24  # USD measures a lens in tenths of the stage's unit: 24 mm


def write_usdz(
    avatar: Avatar, path: Path, pose: PoseName = "rest", rig: str = "full", triangles: int | None = None
) -> None:
    with extra_needed("usd", "USDZ"):
        from pxr import Usd, UsdGeom, UsdShade, UsdSkel, UsdUtils

    character = Character(avatar, avatar.figure, pose, rig, triangles)
    with tempfile.TemporaryDirectory() as folder:
        stage = Usd.Stage.CreateNew(f"{folder}/avatar.usdc")
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        stage.SetDefaultPrim(UsdSkel.Root.Define(stage, "/Avatar").GetPrim())
        skeleton = _skeleton(stage, character)
        for mesh in character.meshes:
            prim = _mesh(stage, mesh, character)
            UsdSkel.BindingAPI(prim).CreateSkeletonRel().SetTargets([skeleton.GetPath()])
            material = _material(stage, character.maps, character.maps.cuts_out(mesh.name))
            UsdShade.MaterialBindingAPI.Apply(prim).Bind(material)
        if character.camera:
            _camera(stage, character.camera)
        for name, picture in character.maps.pictures.items():
            write_png(Path(folder, f"{name}.png"), picture)
        stage.Save()
        if not UsdUtils.CreateNewUsdzPackage(f"{folder}/avatar.usdc", f"{folder}/avatar.usdz"):
            raise ManikinError(f"{path}: USD could not pack the avatar. Is the temporary folder full?")
        with replacing(path) as temporary:
            shutil.copyfile(f"{folder}/avatar.usdz", temporary)


def _vectors(values: Floats) -> Any:
    from pxr import Vt

    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))


def _skeleton(stage: Any, character: Character) -> Any:
    """With the animation that holds the clip and the blend shapes' weights."""
    from pxr import Tf, Usd, UsdSkel, Vt

    rig, keyframes = character.rig, character.keyframes
    names: list[str] = []
    for name, parent in zip(rig.names, rig.parents, strict=True):
        names.append((f"{names[parent]}/" if parent >= 0 else "") + Tf.MakeValidIdentifier(name))
    translations, rest = rig.translations, np.tile(np.eye(4), (len(names), 1, 1))
    rest[:, :3, :3], rest[:, 3, :3] = Rotation.from_quat(rig.rotations).as_matrix().mT, translations
    skeleton = UsdSkel.Skeleton.Define(stage, "/Avatar/Skeleton")
    skeleton.CreateJointsAttr(names)
    skeleton.CreateBindTransformsAttr(Vt.Matrix4dArray.FromNumpy(rig.bind_matrices))
    skeleton.CreateRestTransformsAttr(Vt.Matrix4dArray.FromNumpy(rest))

    animation = UsdSkel.Animation.Define(stage, "/Avatar/Skeleton/Animation")
    UsdSkel.BindingAPI.Apply(skeleton.GetPrim()).CreateAnimationSourceRel().SetTargets([animation.GetPath()])
    shapes = [*character.measures, *character.expressions]
    animation.CreateBlendShapesAttr(shapes)
    animation.CreateBlendShapeWeightsAttr([0.0] * len(shapes))
    animation.CreateJointsAttr(names)
    animation.CreateScalesAttr([(1, 1, 1)] * len(names))
    poses = [(Usd.TimeCode.Default(), rig.joints[0], rig.rotations)]
    if keyframes:
        poses += zip(range(len(keyframes.travel)), keyframes.travel, keyframes.rotations, strict=True)
        stage.SetTimeCodesPerSecond(1 / keyframes.frame_time)
        stage.SetFramesPerSecond(1 / keyframes.frame_time)
        stage.SetStartTimeCode(0)
        stage.SetEndTimeCode(len(keyframes.travel) - 1)
    for time, root, rotations in poses:
        animation.CreateTranslationsAttr().Set(_vectors(np.vstack([root, translations[1:]])), time)
        animation.CreateRotationsAttr().Set(Vt.QuatfArray.FromNumpy(rotations.astype(np.float32)), time)
    return skeleton


def _mesh(stage: Any, mesh: Mesh, character: Character) -> Any:
    from pxr import Gf, Sdf, UsdGeom, UsdSkel, Vt

    surface, rig, (used, welded) = character.surface, character.rig, mesh.welded()
    shape, points = UsdGeom.Mesh.Define(stage, f"/Avatar/{mesh.name}"), surface.vertices[used]
    shape.CreatePointsAttr(_vectors(points))
    shape.CreateNormalsAttr(_vectors(surface.normals[used]))
    shape.CreateExtentAttr(_vectors(np.stack([points.min(axis=0), points.max(axis=0)])))
    shape.CreateFaceVertexCountsAttr([3] * len(mesh.faces))
    shape.CreateFaceVertexIndicesAttr(welded[mesh.faces].ravel().tolist())
    shape.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    shape.CreateDoubleSidedAttr(True)
    uv = UsdGeom.PrimvarsAPI(shape).CreatePrimvar("st", Sdf.ValueTypeNames.TexCoord2fArray, UsdGeom.Tokens.faceVarying)
    uv.Set(Vt.Vec2fArray.FromNumpy((mesh.uv * (1, -1) + (0, 1))[mesh.faces.ravel()].astype(np.float32)))

    binding = UsdSkel.BindingAPI.Apply(shape.GetPrim())
    binding.CreateGeomBindTransformAttr(Gf.Matrix4d(1))
    binding.CreateJointIndicesPrimvar(False, 4).Set(rig.skin_bones[used].ravel().tolist())
    binding.CreateJointWeightsPrimvar(False, 4).Set(rig.skin_weights[used].ravel().tolist())
    morphs = mesh.morphs(character.measures | character.expressions, used, len(surface.vertices))
    for name, morph in morphs.items():
        target, steps = UsdSkel.BlendShape.Define(stage, shape.GetPath().AppendChild(name)), morph.positions.listed()
        target.CreateOffsetsAttr(_vectors(steps.values))
        target.CreatePointIndicesAttr(steps.vertices.tolist())
        binding.CreateBlendShapeTargetsRel().AddTarget(target.GetPath())
    if morphs:
        binding.CreateBlendShapesAttr(list(morphs))
    return shape.GetPrim()


def _material(stage: Any, maps: Maps, cut_out: bool) -> Any:
    from pxr import Sdf, UsdShade

    types, path = Sdf.ValueTypeNames, f"/Avatar/{'HairMaterial' if cut_out else 'Material'}"
    material = UsdShade.Material.Define(stage, path)

    def shader(name: str, kind: str) -> Any:
        made = UsdShade.Shader.Define(stage, f"{path}/{name}")
        made.CreateIdAttr(kind)
        return made

    place, shading = shader("UV", "UsdPrimvarReader_float2"), shader("Shading", "UsdPreviewSurface")
    amplitude = 0.2 * SPECULAR**0.5  # Fresnel's, head on, which is 0.2 at the usual index of 1.5
    shading.CreateInput("ior", types.Float).Set((1 + amplitude) / (1 - amplitude))
    place.CreateInput("varname", types.String).Set("st")
    pictures = {name: shader(name.title(), "UsdUVTexture") for name in maps.pictures}
    for name, picture in pictures.items():
        picture.CreateInput("file", types.Asset).Set(f"./{name}.png")
        picture.CreateInput("sourceColorSpace", types.Token).Set("sRGB" if name == "texture" else "raw")
        picture.CreateInput("st", types.Float2).ConnectToSource(place.CreateOutput("result", types.Float2))
    links = [("diffuseColor", types.Color3f, "texture", "rgb"), ("roughness", types.Float, "roughness", "r")]
    if "normal" in pictures:
        pictures["normal"].CreateInput("scale", types.Float4).Set((2, 2, 2, 1))
        pictures["normal"].CreateInput("bias", types.Float4).Set((-1, -1, -1, 0))
        links.append(("normal", types.Normal3f, "normal", "rgb"))
    if cut_out:
        shading.CreateInput("opacityThreshold", types.Float).Set(CUTOFF)
        links.append(("opacity", types.Float, "texture", "a"))
    for name, kind, source, channels in links:
        output = pictures[source].CreateOutput(channels, types.Float3 if channels == "rgb" else types.Float)
        shading.CreateInput(name, kind).ConnectToSource(output)
    material.CreateSurfaceOutput().ConnectToSource(shading.CreateOutput("surface", types.Token))
    return material


def _camera(stage: Any, camera: Camera) -> None:
    from pxr import Gf, UsdGeom

    lens, (width, height) = UsdGeom.Camera.Define(stage, "/Avatar/Camera"), camera.size
    pixel, placed = _FILM_HEIGHT / height, np.eye(4)
    placed[:3, :3], placed[3, :3] = camera.rotation, camera.position
    lens.AddTransformOp().Set(Gf.Matrix4d(placed.tolist()))
    lens.CreateFocalLengthAttr(float(camera.focal * pixel))
    lens.CreateHorizontalApertureAttr(width * pixel)
    lens.CreateVerticalApertureAttr(height * pixel)
    lens.CreateHorizontalApertureOffsetAttr(float((width / 2 - camera.centre[0]) * pixel))
    lens.CreateVerticalApertureOffsetAttr(float((camera.centre[1] - height / 2) * pixel))
    lens.CreateClippingRangeAttr(CLIPPING)
