"""Fill a folder with this Python, Manikin's packages, the backbone and their libraries. `packaging/bundle` runs it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

# What every desktop has, or must bring its own of to match its drivers.
FROM_THE_SYSTEM = re.compile(
    r"lib(c|m|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+|GL|EGL|GLX|GLdispatch|OpenGL|drm|gbm|X11|X11-xcb|xcb|Xau|Xdmcp"
    r"|wayland-\w+|fontconfig|freetype|expat|z|dbus-1|systemd|g(lib|thread|object|io|module)-2\.0)\.so"
)
LAUNCHER = """#!/bin/sh
here=$(dirname "$(readlink -f "$0")")
export MANIKIN_BACKBONE="${MANIKIN_BACKBONE:-$here/backbone}" PYTHONNOUSERSITE=1 PYTHONSAFEPATH=1
export LD_LIBRARY_PATH="$here/python/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
unset PYTHONPATH PYTHONHOME
exec "$here/python/bin/python3" -m manikin.cli "$@"
"""
INSTALLER = """#!/bin/sh
# Add Manikin to this user's applications menu. Run it again after moving the folder.
set -e
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps"
cp "$here/manikin.svg" "$data/icons/hicolor/scalable/apps/"
quoted=$(printf %s "$here/manikin" | sed 's/[\\\\"`$]/\\\\\\\\&/g; s/%/%%/g')
{ grep -v ^Exec= "$here/manikin.desktop"; printf 'Exec="%s" %%f\\n' "$quoted"; } >"$data/applications/manikin.desktop"
"""


def copy_python(target):
    """A Python finds its library relative to its executable, so a copy of the two runs anywhere."""
    library = target / "lib" / f"python{sysconfig.get_python_version()}"
    unused = shutil.ignore_patterns(
        "site-packages", "test", "idlelib", "tkinter", "_tkinter*", "config-*", "EXTERNALLY-*"
    )
    shutil.copytree(sysconfig.get_path("stdlib"), library, ignore=unused)
    (target / "bin").mkdir()
    shutil.copy(Path(sys.executable).resolve(), target / "bin" / "python3")
    return library / "site-packages"


def copy_libraries(binaries, target):
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    for name, path in set(re.findall(r"(\S+) => (/.+) \(0x", listing)):
        if not (FROM_THE_SYSTEM.match(name) or Path(path).resolve().is_relative_to(target.parent.resolve())):
            shutil.copy(path, target / name)


def build(root, bundle):
    shutil.rmtree(bundle, ignore_errors=True)
    python = bundle / "python"
    packages = copy_python(python)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "-c", root / "packaging" / "constraints.txt"]
    subprocess.run([*pip, "--target", packages, f"{root}[smpl,usd]"], check=True)
    for unused in ("bin", "torch/include", "torch/test", "PySide6/Qt/qml", "PySide6/Qt/translations"):
        shutil.rmtree(packages / unused, ignore_errors=True)
    plugins = [*packages.glob("PySide6/Qt/plugins/platforms/libqxcb.so")]
    copy_libraries([python / "bin" / "python3", *packages.parent.glob("lib-dynload/*.so"), *plugins], python / "lib")

    fetch = "from manikin.core.networks.download import backbone_file; print(backbone_file())"
    backbone = subprocess.check_output([python / "bin" / "python3", "-I", "-c", fetch], text=True).strip()
    (bundle / "backbone").mkdir()
    shutil.copyfile(backbone, bundle / "backbone" / "model.safetensors")
    shutil.copy(root / "resources" / "icon.svg", bundle / "manikin.svg")
    for name in ("LICENSE", "CREDITS.md", "packaging/manikin.desktop"):
        shutil.copy(root / name, bundle)
    for name, text in (("manikin", LAUNCHER), ("add-to-menu", INSTALLER)):
        (bundle / name).write_text(text)
        (bundle / name).chmod(0o755)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
