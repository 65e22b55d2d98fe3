#!/usr/bin/env bash
# Usage: fetch-promtool.sh FOLDER
# Puts promtool in FOLDER. Debian 12 has it only in the package of the Prometheus server, which
# would start at boot, so that package is unpacked and not installed.
set -euo pipefail

[[ -x $1/promtool ]] && exit 0
mkdir -p "$1"
if installed=$(command -v promtool); then
  ln -sf "$installed" "$1/promtool"
  exit 0
fi

package=prometheus
[[ -z $(apt-cache madison promtool) ]] || package=promtool
echo "Unpacking promtool from the package $package into $1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
dpkg-deb --fsys-tarfile "$work"/*.deb | tar -x -C "$work" ./usr/bin/promtool
mv "$work/usr/bin/promtool" "$1/promtool"
