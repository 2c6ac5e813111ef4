# shellcheck shell=bash
# Installs what tests/needs/*.sh ask for, and lists what it cannot install. Sourced from the repository's root.
# With `only=NAME` it installs tests/needs/NAME.sh alone.

export PILLION_TEST_TOOLS=${PILLION_TEST_TOOLS:-$HOME/.cache/pillion-tests}
missing=()
apt_updated=

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# need_apt PACKAGE...
need_apt() {
  local absent=() package
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || absent+=("$package")
  done
  [ ${#absent[@]} = 0 ] && return
  echo "Installing Debian packages: ${absent[*]}"
  [ -n "$apt_updated" ] || as_root apt-get update -qq || true
  apt_updated=1
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${absent[@]}" >/dev/null ||
    missing+=("Debian packages: ${absent[*]}")
}

# once STAMP KEY WHAT COMMAND...: runs COMMAND unless STAMP says that it succeeded for KEY.
once() {
  local stamp=$1 key=$2 what=$3
  shift 3
  [ "$(cat "$stamp" 2>/dev/null)" = "$key" ] && return
  echo "Installing $what"
  if "$@"; then echo "$key" >"$stamp"; else missing+=("$what"); fi
}

make_conda() { rm -rf "$1" && micromamba create -y -q --override-channels -c conda-forge -p "$@" >/dev/null; }
make_venv() { python3 -m venv --clear "$1" && "$1/bin/pip" install -q --disable-pip-version-check "${@:2}"; }

# need_conda NAME SPEC...: conda-forge packages in $PILLION_TEST_TOOLS/conda/NAME.
need_conda() {
  local prefix=$PILLION_TEST_TOOLS/conda/$1
  once "$prefix/.installed" "$*" "from conda-forge, with micromamba: ${*:2}" make_conda "$prefix" "${@:2}"
}

# need_pip NAME SPEC...: PyPI packages in $PILLION_TEST_TOOLS/venv/NAME.
need_pip() {
  local prefix=$PILLION_TEST_TOOLS/venv/$1
  python3 -c 'import ensurepip' 2>/dev/null || need_apt python3-venv
  once "$prefix/.installed" "$*" "from PyPI, with pip: ${*:2}" make_venv "$prefix" "${@:2}"
}

# need_npm FOLDER: what its lock file names.
need_npm() {
  once "$1/node_modules/.installed" "$(cksum <"$1/package-lock.json")" "npm packages of $1" \
    npm ci --prefix "$1" --no-audit --no-fund --loglevel=error
}

command -v cargo >/dev/null || missing+=("Rust 1.100, with rustfmt and clippy")
node -e 'process.exitCode = Number(parseInt(process.versions.node) < 26)' 2>/dev/null || missing+=("Node.js 26")
for needs in tests/needs/${only:-*}.sh; do
  # shellcheck source=/dev/null
  source "$needs"
done
if [ ${#missing[@]} != 0 ]; then
  echo "The tests need these, which could not be installed:" >&2
  printf '  %s\n' "${missing[@]}" >&2
  exit 1
fi
