"""The sheet of held-out pictures that shows how a run is doing."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..base.arrays import Bytes

_ACROSS = 4  # samples to a row
_HEADING_PIXELS, _FONT_PIXELS, _GAP_PIXELS = 22, 13, 6
_PAPER, _INK = (32, 32, 32), (235, 235, 235)


@dataclass(frozen=True)
class Preview:
    columns: dict[str, list[Bytes]]  # by heading: an RGB picture for each sample
    measures: dict[str, float]  # of the predictions, under names that a user can read

    def sheet(self) -> Bytes:
        """Each sample's pictures side by side, under their headings."""
        font, samples = ImageFont.load_default(_FONT_PIXELS), list(zip(*self.columns.values(), strict=True))
        widths = [
            max(int(font.getlength(heading)) + _GAP_PIXELS, *(picture.shape[1] for picture in pictures))
            for heading, pictures in self.columns.items()
        ]
        width, height = sum(widths) + _GAP_PIXELS, max(len(p) for sample in samples for p in sample) + _GAP_PIXELS
        size = width * min(len(samples), _ACROSS), _HEADING_PIXELS + height * -(-len(samples) // _ACROSS)
        sheet = Image.new("RGB", size, _PAPER)
        for number, sample in enumerate(samples):
            row, left = number // _ACROSS, number % _ACROSS * width
            for heading, picture, room in zip(self.columns, sample, widths, strict=True):
                sheet.paste(Image.fromarray(picture), (left, _HEADING_PIXELS + row * height))
                if row == 0:
                    ImageDraw.Draw(sheet).text((left + 2, _HEADING_PIXELS / 2), heading, _INK, font, "lm")
                left += room
        return np.asarray(sheet)
