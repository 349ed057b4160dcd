"""USDZ, through Pixar's own library: the textured surface, skinned to its skeleton."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from ..avatar.document import Avatar
from ..avatar.surface import PoseName, surface_of
from ..base.errors import ManikinError, extra_needed
from ..base.files import replacing
from .photo import write_png
from .rigs import Rig


def write_usdz(avatar: Avatar, path: Path, pose: PoseName = "rest", rig: str = "full") -> None:
    with extra_needed("usd", "USDZ"):
        from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdShade, UsdSkel, UsdUtils, Vt

    surface, types = surface_of(avatar.figure, pose), Sdf.ValueTypeNames
    bones = Rig.of(rig, surface)
    with tempfile.TemporaryDirectory() as folder:
        stage = Usd.Stage.CreateNew(f"{folder}/avatar.usdc")
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        stage.SetDefaultPrim(UsdSkel.Root.Define(stage, "/Avatar").GetPrim())

        mesh = UsdGeom.Mesh.Define(stage, "/Avatar/Surface")
        mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(surface.vertices))
        mesh.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(surface.normals))
        mesh.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(np.stack([surface.vertices.min(0), surface.vertices.max(0)])))
        mesh.CreateFaceVertexCountsAttr([3] * len(surface.faces))
        mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(surface.faces.ravel()))
        mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        mesh.CreateDoubleSidedAttr(True)
        uv = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", types.TexCoord2fArray, UsdGeom.Tokens.faceVarying)
        uv.Set(Vt.Vec2fArray.FromNumpy((surface.uv * (1, -1) + (0, 1)).reshape(-1, 2).astype(np.float32)))

        names: list[str] = []
        for name, parent in zip(bones.names, bones.parents, strict=True):
            names.append((f"{names[parent]}/" if parent >= 0 else "") + Tf.MakeValidIdentifier(name))
        joints = surface.joints[bones.bones]
        steps = joints - np.where(bones.parents[:, None] >= 0, joints[bones.parents], 0)
        skeleton = UsdSkel.Skeleton.Define(stage, "/Avatar/Skeleton")
        skeleton.CreateJointsAttr(names)
        skeleton.CreateBindTransformsAttr([Gf.Matrix4d().SetTranslate(Gf.Vec3d(*joint)) for joint in joints.tolist()])
        skeleton.CreateRestTransformsAttr([Gf.Matrix4d().SetTranslate(Gf.Vec3d(*step)) for step in steps.tolist()])
        binding = UsdSkel.BindingAPI.Apply(mesh.GetPrim())
        binding.CreateSkeletonRel().SetTargets([skeleton.GetPath()])
        binding.CreateGeomBindTransformAttr(Gf.Matrix4d(1))
        binding.CreateJointIndicesPrimvar(False, 4).Set(bones.skin_bones.ravel().tolist())
        binding.CreateJointWeightsPrimvar(False, 4).Set(bones.skin_weights.ravel().tolist())

        material = UsdShade.Material.Define(stage, "/Avatar/Material")
        place, picture, shading = (
            UsdShade.Shader.Define(stage, f"/Avatar/Material/{n}") for n in ("UV", "Texture", "Shading")
        )
        place.CreateIdAttr("UsdPrimvarReader_float2")
        place.CreateInput("varname", types.String).Set("st")
        picture.CreateIdAttr("UsdUVTexture")
        picture.CreateInput("file", types.Asset).Set("./texture.png")
        picture.CreateInput("st", types.Float2).ConnectToSource(place.CreateOutput("result", types.Float2))
        shading.CreateIdAttr("UsdPreviewSurface")
        shading.CreateInput("roughness", types.Float).Set(0.9)
        shading.CreateInput("diffuseColor", types.Color3f).ConnectToSource(picture.CreateOutput("rgb", types.Float3))
        material.CreateSurfaceOutput().ConnectToSource(shading.CreateOutput("surface", types.Token))
        UsdShade.MaterialBindingAPI.Apply(mesh.GetPrim()).Bind(material)

        write_png(Path(folder, "texture.png"), avatar.texture)
        stage.Save()
        if not UsdUtils.CreateNewUsdzPackage(f"{folder}/avatar.usdc", f"{folder}/avatar.usdz"):
            raise ManikinError(f"{path}: USD could not pack the avatar. Is the temporary folder full?")
        with replacing(path) as temporary:
            shutil.copyfile(f"{folder}/avatar.usdz", temporary)
