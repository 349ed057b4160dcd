"""The generator, joined to the pipeline that fits its portraits."""

from functools import partial, update_wrapper

from ..avatar.document import Avatar
from ..base.arrays import Bytes
from ..synth import dataset


def _avatar_of(portrait: Bytes) -> Avatar:
    from ..pipeline import make_avatar  # a set without portraits needs no networks

    return make_avatar(portrait, texture_size=1024)


generate = update_wrapper(partial(dataset.generate, make_avatar=_avatar_of), dataset.generate)
