"""The texture in its UV layout, or one of the layers from which it was made."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QCheckBox, QWidget

from manikin.core.base.arrays import Bytes
from manikin.core.pictures.layers import LAYERS

from .controls import caption, combo_box, lay_out_panel, with_tooltip
from .picture_view import PictureView


class TexturePanel(QWidget):
    """Places in its view are u and v."""

    def __init__(self) -> None:
        super().__init__()
        self.view = PictureView("Texture")
        self.attention = self.view.add_layer()
        self.attention.smooth = False
        self.cell = self.view.add_outline("#ffffff", 1.5)
        self.layer_choice = combo_box(LAYERS, "Which layer of the texture to show")
        self.layer_choice.setMinimumWidth(100)  # less than its longest name, to leave the avatar room
        self.layer_choice.view().setMinimumWidth(self.layer_choice.sizeHint().width())
        self.on_body = with_tooltip(QCheckBox("On body"), "Put this layer on the 3D avatar")
        self.readout = caption()
        lay_out_panel(self, "Texture", [self.layer_choice, self.on_body], self.view, self.readout)
        self.view.set_home(1, 1)
        self.show_cell(None)

    def show_layer(self, picture: Bytes | None) -> None:
        # Texformer's own layers are coarse, and their texels should show as they are.
        self.view.picture.smooth = picture is not None and picture.shape[0] > 256
        self.view.picture.show_image(picture)

    def show_cell(self, cell: tuple[int, int] | None, size: int = 1) -> None:
        """Outline a row and column of a grid of `size` a side."""
        self.cell.setVisible(cell is not None)
        if cell:
            self.cell.setRect(QRectF(cell[1] / size, cell[0] / size, 1 / size, 1 / size))
