// What the tests' scripts do with three.js, written as a game would.
import * as THREE from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";

const renderer = new THREE.WebGLRenderer({ alpha: true, preserveDrawingBuffer: true });

export async function load(name) {
  if (name.endsWith(".fbx")) {
    const scene = await new FBXLoader().loadAsync(name);
    return { scene, animations: scene.animations };
  }
  const loader = new GLTFLoader();
  return (name.endsWith(".vrm") ? loader.register((parser) => new VRMLoaderPlugin(parser)) : loader).loadAsync(name);
}

export function play(scene, clip, seconds) {
  const mixer = new THREE.AnimationMixer(scene);
  mixer.clipAction(clip).play();
  mixer.update(seconds);
  scene.updateMatrixWorld(true);
}

export const meshes = (scene) => scene.getObjectsByProperty("isSkinnedMesh", true);

export const place = (scene, name) => scene.getObjectByName(name).getWorldPosition(new THREE.Vector3());

export function setMorphs(scene, weights) {
  for (const mesh of meshes(scene)) {
    for (const [name, index] of Object.entries(mesh.morphTargetDictionary ?? {})) {
      mesh.morphTargetInfluences[index] = weights[name] ?? 0;
    }
  }
}

// Skinned and morphed, as they are drawn.
export function vertices(scene) {
  scene.updateMatrixWorld(true);
  return meshes(scene).flatMap((mesh) =>
    Array.from({ length: mesh.geometry.attributes.position.count }, (_, number) =>
      mesh.localToWorld(mesh.getVertexPosition(number, new THREE.Vector3())).toArray(),
    ),
  );
}

// A camera that sees `span` units round a point, from `degrees` to the avatar's left.
export function facing(point, span, degrees = 0) {
  const camera = new THREE.PerspectiveCamera(20, 1, span / 10, span * 10);
  camera.position.setFromSphericalCoords(2.84 * span, Math.PI / 2, (degrees * Math.PI) / 180).add(point);
  camera.lookAt(point);
  return camera;
}

// A PNG as a data URL.
export function draw(model, camera, height = 300) {
  const scene = new THREE.Scene().add(model, new THREE.AmbientLight(0xffffff, 1.6));
  scene.add(new THREE.DirectionalLight(0xffffff, 1.8).translateX(0.6).translateZ(1.5));
  meshes(model).forEach((mesh) => (mesh.frustumCulled = false));
  renderer.setSize(Math.round(height * camera.aspect), height);
  renderer.render(scene, camera);
  return renderer.domElement.toDataURL();
}
