import numpy as np
from consumers import farthest, in_browser, needs_blender, needs_browser, picture
from scipy.spatial.transform import Rotation

from manikin import core
from manikin.core.base.arrays import unit
from manikin.core.editing.posing import at_frame

pytestmark = needs_browser

# A character on Mixamo's conventions, in the T-pose: each bone's parent, and where its +Y and its +Z point.
LEFT = {
    "Shoulder": ("Spine2", (1, -0.05, -0.2), (0, -1, 0)),
    "Arm": ("Shoulder", (1, 0, 0), (0, -1, 0)),
    "ForeArm": ("Arm", (1, 0, 0), (0, -1, 0)),
    "Hand": ("ForeArm", (1, 0, 0), (0, -1, 0)),
    "HandMiddle1": ("Hand", (1, 0, 0), (0, -1, 0)),
    "UpLeg": ("Hips", (0, -1, 0), (0, 0, 1)),
    "Leg": ("UpLeg", (0, -1, -0.07), (0, 0, 1)),
    "Foot": ("Leg", (0, -0.6, 0.8), (0, 1, 0)),
    "ToeBase": ("Foot", (0, 0, 1), (0, 1, 0)),
}
TRUNK = {"Hips": None, "Spine": "Hips", "Spine1": "Spine", "Spine2": "Spine1", "Neck": "Spine2", "Head": "Neck"}
BONES = {name: (parent, (0, 1, -0.1 * name.startswith("Spine")), (0, 0, 1)) for name, parent in TRUNK.items()} | {
    side + name: (parent if parent in TRUNK else side + parent, np.multiply(y, (sign, 1, 1)), z)
    for side, sign in (("Left", 1), ("Right", -1))
    for name, (parent, y, z) in LEFT.items()
}


def mixamo_pose(degrees):
    """Each bone's world rotation with every joint turned at random, and its local one, which a clip holds."""
    rng, turned, world, local = np.random.default_rng(0), {None: Rotation.identity()}, {None: Rotation.identity()}, {}
    for name, (parent, y, z) in BONES.items():
        turned[name] = turned[parent] * Rotation.from_rotvec(degrees * unit(rng.normal(size=3)), degrees=True)
        world[name] = turned[name] * Rotation.align_vectors([y, z], np.eye(3)[1:], (np.inf, 1))[0]
        local[name] = (world[parent].inv() * world[name]).as_quat().tolist()
    return world, local


def test_three_plays_the_clip_moves_the_face_and_draws_the_photos_view(skirted, parts, walk, tmp_path):
    avatar = core.load_clip(skirted, walk)
    core.export(avatar, tmp_path / "a.glb", pose="photo")
    script = """
const { scene, cameras, animations } = await stage.load("a.glb");
const view = stage.draw(scene, cameras[0], 400), names = stage.meshes(scene).map((mesh) => mesh.name);
const body = scene.getObjectByName("body");
stage.setMorphs(scene, { jawOpen: 1, eyeBlinkLeft: 1, eyeBlinkRight: 1 });
const gaping = stage.vertices(body);
stage.setMorphs(scene, {});
stage.play(scene, animations[0], 0.3);
return { view, names, gaping, walking: stage.vertices(body) };
"""
    found = in_browser(tmp_path, script)
    assert found["names"] == list(parts)
    walking = core.surface_of(at_frame(avatar.figure, avatar.edits.clip, 3))
    gaping = core.surface_of(core.set_sliders(avatar, {"open_mouth": 1, "blink": 1}).figure)
    assert farthest(found["gaping"], gaping, parts["body"]) < 0.005  # the morphs are sized to the face
    assert farthest(found["gaping"], core.surface_of(avatar.figure), parts["body"]) > 0.01
    assert farthest(found["walking"], walking, parts["body"]) < 0.04  # skinned twice: to the photo's pose, and from it
    theirs, ours = picture(found["view"], tmp_path / "view.png"), core.render_avatar(avatar)[1::3, 1::3]
    drawn, expected = theirs[..., 3] > 0, ours[..., 3] > 127
    assert (drawn & expected).sum() / (drawn | expected).sum() > 0.95
    assert np.corrcoef(theirs[drawn & expected, :3].ravel(), ours[drawn & expected, :3].ravel())[0, 1] > 0.9


@needs_blender
def test_a_mixamo_clip_plays_by_bone_name(avatar, tmp_path):
    core.export(avatar, tmp_path / "a.glb", rig="mixamo")
    core.export(avatar, tmp_path / "a.fbx", rig="mixamo", pose="t")
    (_, still), (world, turned) = mixamo_pose(0), mixamo_pose(40)
    script = f"""
const found = [], [still, turned] = {[still, turned]};
const names = Object.keys(still), keys = (name) => [...still[name], ...turned[name], ...turned[name]];
const track = (name) => new THREE.QuaternionKeyframeTrack(`mixamorig${{name}}.quaternion`, [0, 1, 2], keys(name));
for (const file of ["a.glb", "a.fbx"]) {{
  const {{ scene }} = await stage.load(file), clip = new THREE.AnimationClip("mixamo.com", 2, names.map(track));
  stage.play(scene, clip, 0);
  const standing = stage.vertices(scene);
  stage.play(scene, clip, 1.5);
  const joints = [...names, "LeftEye"].map((name) => [name, stage.place(scene, `mixamorig${{name}}`).toArray()]);
  found.push({{ standing, joints: Object.fromEntries(joints) }});
}}
return found;
"""
    for found, metres in zip(in_browser(tmp_path, script), (1, 0.01), strict=True):
        for name, (parent, *_) in BONES.items():
            if parent not in (None, *TRUNK):
                limb = unit(np.subtract(found["joints"][name], found["joints"][parent]))
                assert np.degrees(np.arccos(min(limb @ world[parent].apply((0, 1, 0)), 1))) < 10, parent
        # A wrong roll leaves the joints in place, and wrings the skin.
        assert farthest(metres * np.array(found["standing"]), core.surface_of(avatar.figure, "t")) < 0.08


def test_three_vrm_poses_blinks_looks_and_swings_skirt_and_hair(skirted, tmp_path):
    core.export(skirted, tmp_path / "a.vrm", triangles=10_000)
    script = """
const { vrm } = (await stage.load("a.vrm")).userData, { scene, humanoid } = vrm;
const place = (bone) => humanoid.getRawBoneNode(bone).getWorldPosition(new THREE.Vector3());
function run(frames, step = 0) {
  for (; frames--; scene.updateMatrixWorld(true)) { scene.position.z += step; vrm.update(1 / 60); }
}
const carried = ([x, y, z]) => [x, y, z - scene.position.z];
const loose = () => ["skirt", "hair"].map((name) => stage.vertices(scene.getObjectByName(name)).map(carried));
const face = () => stage.draw(scene, stage.facing(place("leftEye"), 0.08), 100);
const found = { meta: vrm.meta, bound: loose(), expressions: Object.keys(vrm.expressionManager.expressionMap) };
const arm = ["UpperArm", "LowerArm", "Hand", "MiddleProximal", "MiddleDistal"];
found.arm = arm.map((bone) => place(`left${bone}`).toArray());
run(60);
Object.assign(found, { settled: loose(), awake: face() });
vrm.expressionManager.setValue("blink", 1);
humanoid.getNormalizedBoneNode("leftUpperArm").rotation.z = -Math.PI / 2;
vrm.lookAt.lookAt(place("head").add(new THREE.Vector3(10, 0, 30)));
run(1);
found.gaze = humanoid.getRawBoneNode("leftEye").getWorldDirection(new THREE.Vector3()).toArray();
Object.assign(found, { blinking: face(), hand: place("leftHand").toArray() });
run(3, 0.02);
return { ...found, swung: loose() };
"""
    found = in_browser(tmp_path, script)
    assert (found["meta"]["avatarPermission"], found["meta"]["allowRedistribution"]) == ("onlyAuthor", False)
    assert {"aa", "ih", "ou", "ee", "oh", "happy", "blinkLeft", "jawOpen"} <= set(found["expressions"])
    shoulder, _, wrist, *_ = arm = np.array(found["arm"])
    assert np.allclose(unit(np.diff(arm, axis=0)), (1, 0, 0), atol=0.02)
    assert np.allclose(found["hand"], shoulder - (0, wrist[0] - shoulder[0], 0), atol=0.002)
    assert np.allclose(found["gaze"], unit((1, 0, 3)), atol=0.02)
    awake, blinking = (picture(found[name], tmp_path / f"{name}.png")[..., :3] for name in ("awake", "blinking"))
    assert (abs(awake - blinking)[35:65, 30:70].max(axis=2) > 20).mean() > 0.1
    for bound, settled, swung in map(np.array, zip(found["bound"], found["settled"], found["swung"], strict=True)):
        end, top = bound[:, 1] < bound[:, 1].min() + 0.03, bound[:, 1] > bound[:, 1].max() - 0.03
        assert abs(settled - bound).max() < 0.03 and abs(swung - bound)[top].max() < 0.004
        assert -0.1 < (swung - settled)[end, 2].mean() < -0.01
