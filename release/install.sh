#!/bin/sh
# Installs `pillion` and `relay` in ~/.local/bin, or in the folder that PILLION_INSTALL_DIR names.
set -eu

# A line for each platform, with its archive's address and SHA-256. A release fills them in.
archives=''

fail() {
  echo "Pillion was not installed: $*" >&2
  exit 1
}

platform() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x64 ;;
    arm64 | aarch64) cpu=arm64 ;;
    *) cpu=$(uname -m) ;;
  esac
  echo "$(uname -s | tr '[:upper:]' '[:lower:]')-$cpu"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# All is in functions, so that a download of this script that is cut short does nothing.
main() {
  row=$(echo "$archives" | grep "^$(platform) ") || fail "there is no build for $(platform). Build it with Cargo."
  url=$(echo "$row" | cut -d ' ' -f 2)
  folder=${PILLION_INSTALL_DIR:-$HOME/.local/bin}
  mkdir -p "$folder" || fail "cannot make $folder."
  # On the same disk, so that each program is replaced in one step, even while it runs.
  scratch=$(mktemp -d "$folder/.pillion.XXXXXX") || fail "cannot write in $folder."
  trap 'rm -rf "$scratch"' EXIT

  curl --fail --silent --show-error --location --output "$scratch/archive" "$url" || fail "cannot download $url."
  [ "$(sha256 <"$scratch/archive")" = "${row##* }" ] || fail "$url does not have the checksum of this release."
  tar -xzf "$scratch/archive" -C "$scratch" --strip-components 1
  version=$("$scratch/pillion" --version) || fail "the program does not run on this system. Build it with Cargo."
  if [ -e "$folder/relay" ] && [ ! -e "$folder/pillion" ]; then
    fail "$folder/relay is another program. Name another folder in PILLION_INSTALL_DIR."
  fi
  mv -f "$scratch/pillion" "$scratch/relay" "$folder"

  echo "Installed $version in $folder."
  case ":$PATH:" in
    *":$folder:"*) ;;
    *) echo "That folder is not on your PATH, so add it there." ;;
  esac
  echo "Next, run \`pillion setup\` in your project."
}

main
