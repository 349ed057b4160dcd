"""The light and dark looks."""

from dataclasses import dataclass

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

ACCENT = "#3d8bfd"
WARNING = (230, 150, 30)
PIN_COLOURS = ((255, 80, 80), (60, 220, 120), (70, 160, 255), (255, 210, 50), (235, 100, 255), (60, 225, 225))


@dataclass(frozen=True)
class Theme:
    window: str
    canvas: str  # behind the three views
    button: str
    text: str
    faint: str


THEMES = {
    "dark": Theme("#23262d", "#2f333c", "#343842", "#e8eaee", "#939aa8"),
    "light": Theme("#f3f4f6", "#dfe2e7", "#ffffff", "#1d2026", "#646b78"),
}


def apply_theme(theme: Theme) -> None:
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.button), QColor(theme.window))
    colours = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.button: (role.Base, role.ToolTipBase),
        theme.canvas: (role.AlternateBase,),
        theme.faint: (role.PlaceholderText,),
        ACCENT: (role.Highlight, role.Accent, role.Link),
        "white": (role.HighlightedText,),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in colours[theme.text]:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    QApplication.setPalette(palette)


def icon(name: str) -> QIcon:
    """One of the Material Design icons, in a grey that shows on both themes."""
    return qtawesome.icon(f"mdi6.{name}", color="#8a93a5", color_active=ACCENT, color_disabled=("#8a93a5", 90))
