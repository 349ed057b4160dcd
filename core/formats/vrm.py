"""VRM 1.0: a GLB in a strict T-pose, with humanoid bones, expressions, look-at, spring bones and terms of use."""

from collections.abc import Mapping
from pathlib import Path

from ..avatar.document import Avatar
from ..base.errors import ManikinError
from ..base.files import write_bytes
from .character import Character
from .gltf import Json, skinned_scene
from .gltf_buffer import Buffer
from .humanoid import VRM_NAMES, in_t_pose
from .rigs import Rig
from .springs import Spring, with_springs

# The values of each term of use. The first is the most private, and the default.
_TERMS: dict[str, tuple[str | bool, ...]] = {
    "avatarPermission": ("onlyAuthor", "onlySeparatelyLicensedPerson", "everyone"),
    "commercialUsage": ("personalNonProfit", "personalProfit", "corporation"),
    "creditNotation": ("required", "unnecessary"),
    "modification": ("prohibited", "allowModification", "allowModificationRedistribution"),
    "allowRedistribution": (False, True),
    "allowExcessivelyViolentUsage": (False, True),
    "allowExcessivelySexualUsage": (False, True),
    "allowPoliticalOrReligiousUsage": (False, True),
    "allowAntisocialOrHateUsage": (False, True),
}
_TEXTS = ("name", "authors", "version", "copyrightInformation", "contactInformation", "otherLicenseUrl")
_LICENCE = "https://vrm.dev/licenses/1.0/"


def _both(**weights: float) -> dict[str, float]:
    return {name + side: weight for name, weight in weights.items() for side in ("Left", "Right")}


_EMOTIONS = {
    "happy": _both(mouthSmile=0.9, cheekSquint=0.5, eyeSquint=0.4),
    "angry": _both(browDown=1, noseSneer=0.5, mouthPress=0.5, eyeSquint=0.4),
    "sad": _both(mouthFrown=0.9) | {"browInnerUp": 1},
    "relaxed": _both(mouthSmile=0.4, eyeSquint=0.3),
    "surprised": _both(eyeWide=0.9, browOuterUp=0.9) | {"browInnerUp": 0.8, "jawOpen": 0.4},
}
_VOWELS = {"aa": "viseme_aa", "ih": "viseme_I", "ou": "viseme_U", "ee": "viseme_E", "oh": "viseme_O"}
_PRESETS: dict[str, dict[str, float]] = {
    **_EMOTIONS,
    **{vowel: {viseme: 1} for vowel, viseme in _VOWELS.items()},
    **{"blink": _both(eyeBlink=1), "blinkLeft": {"eyeBlinkLeft": 1}, "blinkRight": {"eyeBlinkRight": 1}},
}
# Degrees. Up to these the eyes point at their target; beyond, the iris would go under a lid.
_GAZE = {"HorizontalInner": 25, "HorizontalOuter": 25, "VerticalDown": 15, "VerticalUp": 12}


def write_vrm(
    avatar: Avatar, path: Path, triangles: int | None = None, meta: Mapping[str, str | bool] | None = None
) -> None:
    terms = _meta({"name": path.stem, "authors": "Unknown", **(meta or {})})
    character, buffer = Character(avatar, in_t_pose(avatar.figure), "photo", "mixamo", triangles), Buffer()
    rig, springs = with_springs(character.rig.unturned(), character.surface.vertices, character.meshes)
    document = skinned_scene(character, rig, character.expressions, buffer)
    eyes = rig.joints[[rig.place("eye.L"), rig.place("eye.R")]].mean(axis=0) - rig.joints[rig.place("head")]
    gaze = {f"rangeMap{way}": {"inputMaxValue": most, "outputScale": most} for way, most in _GAZE.items()}
    nodes = range(len(rig.names), len(document["nodes"]))
    extensions = {
        "VRMC_vrm": {
            "specVersion": "1.0",
            "meta": terms,
            "humanoid": {"humanBones": {theirs: {"node": rig.place(ours)} for ours, theirs in VRM_NAMES.items()}},
            "firstPerson": {"meshAnnotations": [{"node": node, "type": "auto"} for node in nodes]},
            "lookAt": {"type": "bone", "offsetFromHeadBone": eyes.tolist(), **gaze},
            "expressions": {
                "preset": {name: _expression(weights, document) for name, weights in _PRESETS.items()},
                "custom": {name: _expression({name: 1}, document) for name in character.expressions},
            },
        },
        **({"VRMC_springBone": _spring_bones(springs, rig)} if springs else {}),
    }
    document["extensionsUsed"] += extensions
    write_bytes(path, buffer.glb(document | {"extensions": extensions}))


def _meta(fields: Mapping[str, str | bool]) -> Json:
    meta: Json = {"licenseUrl": _LICENCE} | {name: values[0] for name, values in _TERMS.items()}
    for name, value in fields.items():
        text = str(value).strip()
        if name in _TERMS:
            choices = {str(choice).lower(): choice for choice in _TERMS[name]}
            if text.lower() not in choices:
                raise ManikinError(f"VRM's {name} is {' or '.join(map(str, _TERMS[name]))}, not {text!r}.")
            meta[name] = choices[text.lower()]
        elif name not in _TEXTS:
            raise ManikinError(f"VRM has no field {name!r} to set. It has {', '.join([*_TEXTS, *_TERMS])}.")
        elif not text:
            raise ManikinError(f"VRM's {name} cannot be empty.")
        else:
            meta[name] = [text] if name == "authors" else text
    return meta


def _expression(weights: Mapping[str, float], document: Json) -> Json:
    binds = [
        {"node": number, "index": index, "weight": weights[name]}
        for number, node in enumerate(document["nodes"])
        if "mesh" in node
        for index, name in enumerate(document["meshes"][node["mesh"]].get("extras", {}).get("targetNames", ()))
        if name in weights
    ]
    return {"morphTargetBinds": binds}


def _spring_bones(springs: list[Spring], rig: Rig) -> Json:
    colliders: list[Json] = []
    groups, chains = [], []
    for number, spring in enumerate(springs):
        sway, first = spring.sway, len(colliders)
        for capsule in spring.capsules:
            tail = (rig.joints[capsule.end] - rig.joints[capsule.start]).tolist()
            shape = {"capsule": {"offset": [0, 0, 0], "tail": tail, "radius": capsule.radius}}
            colliders.append({"node": capsule.start, "shape": shape})
        groups.append({"name": sway.name, "colliders": list(range(first, len(colliders)))})
        joint = {"hitRadius": sway.radius, "stiffness": sway.stiffness, "dragForce": sway.drag}
        joint |= {"gravityPower": sway.gravity}
        chains += [
            {
                "name": rig.names[chain[0]].partition("-")[0],
                "joints": [{"node": node, "gravityDir": [0, -1, 0], **joint} for node in chain],
                "colliderGroups": [number],
            }
            for chain in spring.chains
        ]
    return {"specVersion": "1.0", "colliders": colliders, "colliderGroups": groups, "springs": chains}
