"""The parts as meshes: how they follow the body, their cut and the pose."""

from dataclasses import replace

import numpy as np
import pytest
from atlas import photograph
from hypothesis import given, settings
from hypothesis import strategies as st
from labelled import observed
from scipy.spatial import KDTree

from manikin import core
from manikin.core.avatar.surface import surface_and_patterns
from manikin.core.body import skeleton
from manikin.core.body.builtin_clips import builtin_clip
from manikin.core.body.measurements import GIRTHS, SLIDERS
from manikin.core.body.model import load_body
from manikin.core.editing.posing import at_frame
from manikin.core.fitting.cuts import fit_cuts
from manikin.core.outfit.layers import BODY, depth_under
from manikin.core.outfit.parts import KINDS, ON_HEAD, Part, layered
from manikin.core.outfit.patterns import PART_NAMES
from manikin.core.render.orbit import Orbit
from manikin.core.render.raster import Raster

body = load_body()
OUTFITS = {
    "as fitted": {},
    "shorts": {"top": {"sleeve": 10}, "trousers": {"length": 45}, "shoes": {}},
    "skirt": {"top": {}, "skirt": {"length": 65}, "shoes": {}},
    "long skirt": {"top": {}, "skirt": {"length": 88, "flare": 0}, "shoes": {}},
    "long coat": {"top": {}, "outer": {"length": 105}, "skirt": {"length": 40}, "shoes": {}},
}


def wearing(figure, cuts):
    parts = layered(Part.usual(name, **cut) for name, cut in cuts.items())
    return replace(figure, parts=parts or figure.parts)


def cuts_of(name):
    def values(parameter):
        ends = st.sampled_from([parameter.least, parameter.most])
        return ends if parameter.switch else ends | st.floats(parameter.least, parameter.most)

    return st.fixed_dictionaries({key: values(parameter) for key, parameter in KINDS[name].parameters.items()})


@pytest.mark.parametrize("slider", [*SLIDERS, "height"])
def test_every_part_follows_the_body_under_it(avatar, slider):
    changed = core.set_sliders(avatar, {slider: core.sliders(avatar)[slider].value * 1.09})
    figures = [wearing(each.figure, {name: {} for name in PART_NAMES}) for each in (avatar, changed)]
    (before, old), (after, new) = (surface_and_patterns(figure, "rest") for figure in figures)
    skins = [
        figure.rest[0] + (0, surface.joints[0, 1] - figure.rest[1][0, 1], 0)
        for figure, surface in zip(figures, (before, after), strict=True)
    ]
    steps, tree, followed = skins[1] - skins[0], KDTree(skins[0]), []
    for name in PART_NAMES:
        apart, under = tree.query(old[name].vertices)
        moves = (apart < 0.025) & (np.linalg.norm(steps[under], axis=1) > 0.5 * np.linalg.norm(steps, axis=1).max())
        if moves.sum() > 10:
            theirs, its = steps[under[moves]], (new[name].vertices - old[name].vertices)[moves]
            followed.append((its * theirs).sum() / (theirs**2).sum())
    assert followed or slider not in GIRTHS
    assert followed == pytest.approx([1] * len(followed), abs=0.35)
    assert abs(after.vertices - before.vertices)[body.vertex_count :].max() > 0.002


@settings(max_examples=40)
@given(st.fixed_dictionaries({"top": cuts_of("top")}, optional={n: cuts_of(n) for n in PART_NAMES if n != "top"}))
def test_any_cut_gives_a_finite_mesh_inside_its_own_panels(avatar, cuts):
    surface = core.surface_of(wearing(avatar.figure, cuts))
    assert np.isfinite(surface.vertices).all() and np.isfinite(surface.normals).all()
    assert np.ptp(surface.vertices, axis=0).max() < 2.2 and np.allclose(surface.skin_weights.sum(axis=1), 1, atol=1e-4)
    assert set(surface.parts) >= {BODY} | cuts.keys() & {"outer", "hair"}
    for name in cuts.keys() & surface.parts.keys():
        uv, panels = surface.uv[surface.parts[name], None], Part.usual(name).pattern.panels[:, None]
        assert ((uv >= panels[..., :2]) & (uv <= panels[..., 2:])).all(axis=(2, 3)).any(axis=1).all(), name


def as_an_engine_skins(figure):
    rest, joints = core.surface_of(figure, "rest"), figure.rest[1]
    transforms, points = skeleton.bone_transforms(joints, figure.pose), rest.vertices - rest.joints[0] + joints[0]
    return replace(rest, vertices=skeleton.skin(points.astype("f4"), rest.skin_bones, rest.skin_weights, transforms))


def skin_through_cloth(figure, clip, posed=core.surface_of):
    """In each of 32 pictures, the share of the person that is covered skin with the outside of cloth just behind it."""
    covered = depth_under(BODY, tuple(part for part in figure.parts if part.name not in ON_HEAD)) > 0.02
    for frame in np.linspace(0, len(clip.world), 8, endpoint=False, dtype=int):
        surface = posed(at_frame(figure, clip, frame))
        skin, cloth = np.split(surface.faces, [surface.parts[BODY].stop])
        for yaw in (0, 90, 180, 270):
            camera = Orbit.framing(surface.vertices, 2 / 3, yaw).camera((400, 600))
            points = camera.project(surface.vertices)
            (a, b), (c, d) = np.diff(points[cloth, :2], axis=1).transpose(1, 2, 0)
            whole, outside = (
                Raster(camera.size).draw(points, faces) for faces in (surface.faces, cloth[a * d < b * c])
            )
            through = np.isin(whole.face, np.flatnonzero(covered.take(skin, mode="clip").all(axis=1))) & (
                outside.depth < whole.depth + 0.05
            )
            yield through.sum() / (whole.face >= 0).sum()


@pytest.mark.parametrize("outfit", OUTFITS)
@pytest.mark.parametrize("posed", [core.surface_of, as_an_engine_skins])
def test_a_walk_shows_no_skin_through_cloth(avatar, outfit, posed):
    most = max(skin_through_cloth(wearing(avatar.figure, OUTFITS[outfit]), builtin_clip("walk"), posed))
    print(f"{outfit}: at most {most:.3%} of the pixels")
    assert most < 0.0005


def test_skin_through_a_skirt_that_is_too_tight_is_noticed(avatar):
    skirt = replace(Part.usual("skirt", length=65), relief=-0.05 * Part.usual("skirt").pattern.hanging)
    assert next(skin_through_cloth(replace(avatar.figure, parts=(skirt,)), builtin_clip("walk"))) > 0.005


@pytest.mark.parametrize("aside", [-7, 7])
def test_a_coat_that_parts_to_one_side_comes_back(avatar, aside):
    cut = {"length": 100, "opening": 0, "cutaway": 12, "aside": aside, "neckline": 12}
    worn = core.set_cut(core.put_on(avatar, "outer"), "outer", cut)
    found = next(part.cut for part in fit_cuts([(worn.figure, observed(worn))]) if part.name == "outer")
    assert found["aside"] == pytest.approx(aside, abs=3) and found["cutaway"] == pytest.approx(12, abs=5)


@pytest.mark.parametrize("flare", [0, 3, 10])
def test_a_skirt_stays_inside_a_coat_of_its_length(avatar, flare):
    cuts = {"top": {}, "skirt": {"length": 66, "flare": flare}, "outer": {"length": 108, "flare": 4}}
    surface = core.surface_of(wearing(avatar.figure, cuts), "rest")
    for yaw in (100, 140, 180, 220, 260):
        camera = Orbit.framing(surface.vertices, 0.5, yaw, 0).camera((400, 800))
        points = camera.project(surface.vertices)
        skirt, coat = (Raster(camera.size).draw(points, surface.faces[surface.parts[n]]) for n in ("skirt", "outer"))
        assert ((skirt.depth < coat.depth) & (coat.depth < skirt.depth + 0.03)).sum() < 3


def test_a_loose_top_that_is_tucked_in_stays_under_the_waistband(avatar):
    cuts = {"top": {"tucked": 1, "ease": 6, "flare": 4, "length": 55}, "skirt": {"waist": 3, "ease": 0}}
    surface = core.surface_of(wearing(avatar.figure, cuts), "rest")
    skirt = surface.vertices[surface.faces[surface.parts["skirt"]].ravel()]
    for yaw in (0, 90, 180):
        camera = Orbit.framing(skirt, 1, yaw, 0).camera((300, 300))
        points = camera.project(surface.vertices)
        alone = Raster(camera.size).draw(points, surface.faces[surface.parts["skirt"]]).face >= 0
        face = Raster(camera.size).draw(points, surface.faces[~surface.assembly.on_arm]).face
        owner = np.flatnonzero(~surface.assembly.on_arm)[face]
        top = (face >= 0) & (owner >= surface.parts["top"].start) & (owner < surface.parts["top"].stop)
        assert top.any() and (top & alone & np.roll(alone, 10, axis=0)).sum() < 5


def test_cloth_that_is_held_out_hangs_in_every_other_pose(avatar):
    figure = wearing(avatar.figure, OUTFITS["skirt"])
    parts = (
        replace(part, swing=0.2 * part.pattern.hanging * (part.pattern.points[:, 0] > 0) * (part.name == "skirt"))
        for part in figure.parts
    )
    plain, held = (
        core.Avatar(replace(avatar.estimate, figure=each)) for each in (figure, replace(figure, parts=tuple(parts)))
    )

    def apart(edit, pose="photo"):
        first, second = (core.surface_of(edit(each).figure, pose).vertices for each in (plain, held))
        return np.linalg.norm(first - second, axis=1).max()

    assert apart(lambda each: each) > 0.15 and apart(lambda each: core.set_sliders(each, {"weight": 0.9})) > 0.15
    assert apart(lambda each: each, "rest") == apart(lambda each: each, "t") == 0
    assert apart(lambda each: core.set_pose(each, "waving")) == 0


def test_a_fitted_skirt_keeps_its_cut_and_not_the_wind(avatar, networks):
    figure = wearing(core.set_pose(avatar, "standing").figure, OUTFITS["skirt"])
    parts = (
        replace(
            part, swing=np.maximum(part.pattern.outward[:, 0], 0) * np.maximum(0.9 - part.pattern.points[:, 1], 0) / 3
        )
        if part.name == "skirt"
        else part
        for part in figure.parts
    )
    blown = replace(figure, parts=tuple(parts), swung_in=figure.pose)
    made = core.make_avatar(
        photograph(blown, core.change_kind(avatar, "trousers").texture), texture_size=512, networks=networks
    )
    posed, rest = (core.surface_of(made.figure, pose) for pose in ("photo", "rest"))
    across = [each.vertices[each.faces[each.parts["skirt"]], 0] - each.joints[0, 0] for each in (posed, rest)]
    assert across[0].max() + across[0].min() > 0.04 and abs(across[1].max() + across[1].min()) < 0.015
