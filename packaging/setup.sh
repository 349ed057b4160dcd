# Sourced by `run` and `test`: installs what is missing, and does nothing once all is there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Qt's X11 plugin, software OpenGL for machines without a driver, and a font.
app_packages=(
  fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libglx-mesa0 libxcb-cursor0
  libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0
  libxkbcommon-x11-0
)

install_system_packages() {
  command -v apt-get >/dev/null || return 0
  local wanted=("${app_packages[@]}" "$@") missing=() package sudo=()
  "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || wanted+=(python3-venv)
  # Newer releases call GLib's package libglib2.0-0t64, which answers to this name on installation only.
  compgen -G '/usr/lib/*/libglib-2.0.so.0' >/dev/null || wanted+=(libglib2.0-0)
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing system packages: ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# $1 is an extra, such as "[dev]", or empty.
install_manikin() {
  if [[ ! -x $venv/bin/pip ]]; then
    "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
      echo "Manikin needs Python 3.11 or later. Name one with PYTHON=/path/to/python." >&2
      exit 1
    }
    "${PYTHON:-python3}" -m venv "$venv"
  fi
  # A strict editable install links each file, so it must be redone when the list of files changes.
  local stamp=$venv/installed${1:+-dev} state
  state=$(cd "$root" && {
    cat pyproject.toml packaging/constraints.txt
    find cli core resources viewer widgets -type f -not -path '*/__pycache__/*' | sort
  } | cksum)
  [[ -d $root/build && $(cat "$stamp" 2>/dev/null) == "$state" ]] && return 0
  echo "Installing Manikin's Python packages. The first time takes a few minutes." >&2
  "$venv/bin/pip" install --disable-pip-version-check -c "$root/packaging/constraints.txt" \
    --config-settings editable_mode=strict -e "$root$1" >&2
  echo "$state" | tee "$venv/installed" >"$stamp"
}
