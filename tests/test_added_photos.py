"""An added photo must show the avatar's person in the same clothes."""

import cv2
import numpy as np
import pytest
from videos import seen_from

from manikin import core
from manikin.core.body import anatomy


def test_a_stranger_is_refused_by_name_unless_forced(networks, avatar, stranger):
    with pytest.raises(core.DifferentPersonError, match=r"stranger\.png: .*someone else"):
        core.add_photo(avatar, stranger, networks=networks)
    assert len(core.add_photo(avatar, stranger, force=True, networks=networks).observations) == 2


def test_the_same_person_in_another_top_is_refused(networks, avatar, sample):
    first = avatar.observations[0]
    top = first.dense_pose.visible_material == anatomy.Material.TOP
    top = first.dense_pose.crop.paste(top.view(np.uint8), first.camera.size, smooth=False)[..., None] > 0
    with pytest.raises(core.DifferentPersonError):
        core.add_photo(avatar, np.where(top, sample[..., [1, 2, 0]], sample), networks=networks)


@pytest.mark.parametrize("kind", ["back", "side", "face", "darker", "brighter", "upside down"])
def test_the_same_person_passes(networks, avatar, sample, kind):
    x, y = avatar.observations[0].keypoints.points[0].astype(int)
    photo = {
        "back": seen_from(avatar, 180),
        "side": seen_from(avatar, 90),
        "face": cv2.resize(sample[max(y - 110, 0) : y + 130, x - 110 : x + 110], None, fx=3, fy=3),
        "darker": cv2.convertScaleAbs(sample, alpha=0.7),
        "brighter": cv2.convertScaleAbs(sample, alpha=1.35),
        "upside down": sample[::-1, ::-1],
    }[kind]
    assert len(core.add_photo(avatar, photo, networks=networks).observations) == 2


def test_a_group_photo_gives_the_person_who_matches(networks, avatar, sample, stranger):
    small = np.pad(cv2.resize(sample, (600, 900)), ((300, 0), (0, 0), (0, 0)), "edge")
    group = np.hstack([core.read_photo(stranger), small])
    assert core.add_photo(avatar, group, networks=networks).observations[1].box[0] > 800
    with pytest.raises(core.DifferentPersonError):
        core.add_photo(avatar, group, box=avatar.observations[0].box.tolist(), networks=networks)
