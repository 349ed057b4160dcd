"""The networks, their variants and the devices by name, for settings that are read without torch."""

AVATAR_NETWORKS = ("people", "keypoints", "dense-pose", "garments", "landmarks", "texture")
NETWORKS = (*AVATAR_NETWORKS, "reid", "skin")
VARIANTS = {
    "dense-pose": ("no-keypoint-image", "densepose", "deeplab", "confidence"),
    "texture": ("no-transformer", "single-scale", "only-rgb", "only-flow", "no-part-style", "detr", "detr-star"),
}
DEVICES = ("auto", "cpu", "cuda")
