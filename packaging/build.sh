#!/usr/bin/env bash
# Usage: build.sh deb|rpm
# Builds the three packages from a copy of the sources, and leaves them in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

kind=$1
work=${BUILD:-$PWD/build}/$kind
dist=$PWD/dist
pg_config=$(command -v "${PG_CONFIG:-pg_config}") || {
  echo "Set PG_CONFIG to the pg_config of the PostgreSQL to build for." >&2
  exit 1
}
major=$("$pg_config" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/')
version=$(sed -En 's/^project\(pgsluice VERSION ([0-9.]+).*/\1/p' CMakeLists.txt)
release=${RELEASE:-1}
packager=${PACKAGER:-The pgsluice authors <pgsluice@example.org>}
epoch=${SOURCE_DATE_EPOCH:-$(date +%s)}
top=pgsluice-$version

# The packaging calls make too, and must not inherit this make's variables.
unset MAKEFLAGS MAKELEVEL MFLAGS BUILD PG_CONFIG DESTDIR

fill_in() {
  local text
  text=$(<"$1")
  text=${text//@VERSION@/"$version"}
  text=${text//@RELEASE@/"$release"}
  text=${text//@PG@/"$major"}
  text=${text//@PACKAGER@/"$packager"}
  printf '%s\n' "${text//@DATE@/"$(LC_ALL=C date --utc --date="@$epoch" "$2")"}"
}

build_deb() {
  if [[ $("$pg_config" --bindir) != "/usr/lib/postgresql/$major/bin" ]]; then
    echo "$pg_config is not from Debian's packages. Set PG_CONFIG to" \
      "/usr/lib/postgresql/$major/bin/pg_config, or use make install." >&2
    exit 1
  fi
  tar --extract --file="$work/$top.tar.gz" --directory="$work"
  cd "$work/$top"
  cp -r packaging/deb debian
  for file in debian/*.in; do fill_in "$file" --rfc-email >"${file%.in}"; done
  cat LICENSE >>debian/copyright
  chmod +x debian/rules
  dpkg-buildpackage --build=binary --no-sign --no-pre-clean
  cp ../*.deb "$dist"
}

# The binary packages come from the source package, which shows that it is whole.
build_rpm() {
  local options=(--define "_topdir $work" --define "_sourcedir $work" --define "pg_config $pg_config")
  # Where rpm does not own the system, it cannot see the build's dependencies.
  if command -v dpkg >/dev/null; then options+=(--nodeps); fi
  fill_in packaging/rpm/pgsluice.spec.in '+%a %b %d %Y' >"$work/pgsluice.spec"
  rpmbuild "${options[@]}" -bs "$work/pgsluice.spec"
  rpmbuild "${options[@]}" --rebuild "$work"/SRPMS/*.src.rpm
  mkdir -p "$dist/source"
  cp "$work"/RPMS/*/*.rpm "$dist"
  cp "$work"/SRPMS/*.src.rpm "$dist/source"
}

rm -rf "$work"
mkdir -p "$work" "$dist"
tar --create --gzip --file="$work/$top.tar.gz" --transform="s,^\(\./\)\?,$top/," --owner=0 --group=0 \
  --mode=go=rX --exclude=__pycache__ --exclude='*.o' --exclude='*.so' \
  ./*.md LICENSE Makefile CMakeLists.txt docs lua packaging pg_plugin proto scripts shipper sql tests
"build_$kind"
echo "The packages are in $dist."
