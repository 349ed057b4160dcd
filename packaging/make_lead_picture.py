"""Draw the README's first picture from the sample: python packaging/make_lead_picture.py docs/avatar.jpg"""

import sys
from dataclasses import replace

import numpy as np
from PIL import Image

from manikin import core, resources
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit

WIDTH, HEIGHT, YAWS = 250, 520, (-20, -80, 180)
BACKGROUND, CLAY = (205, 212, 221), (196, 188, 180)


def view(avatar, texture, yaw):
    surface = core.surface_of(avatar.figure)
    orbit = replace(Orbit.framing(surface.vertices * (0.5, 1, 0.5), WIDTH / HEIGHT, 0, 4, fill=0.92), yaw=yaw)
    drawn = Image.fromarray(draw(surface, texture, orbit.camera((3 * WIDTH, 3 * HEIGHT)), 0.85, avatar.normal_map))
    return Image.alpha_composite(Image.new("RGBA", drawn.size, BACKGROUND), drawn).convert("RGB").reduce(3)


if __name__ == "__main__":
    made = core.make_avatar(resources.SAMPLE_PICTURE)
    photo = Image.open(resources.SAMPLE_PICTURE)
    margin = (photo.width - photo.height * WIDTH / HEIGHT) / 2
    tiles = [photo.resize((WIDTH, HEIGHT), Image.LANCZOS, (margin, 0, photo.width - margin, photo.height))]
    tiles += [view(made, texture, yaw) for texture in (made.texture, np.full_like(made.texture, CLAY)) for yaw in YAWS]
    Image.fromarray(np.hstack(tiles)).save(sys.argv[1], quality=90)
