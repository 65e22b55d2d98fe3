#!/usr/bin/env bash
# Usage: prepare-plugin-build.sh FOLDER
# Makes FOLDER ready for a build against the PostgreSQL that PG_CONFIG names. PGXS cannot tell that
# objects were compiled for another server, so those are thrown away here.
set -euo pipefail

folder=$1
if ! server=$("${PG_CONFIG:-pg_config}" --version --includedir-server); then
  echo "Install PostgreSQL's development files, or set PG_CONFIG to the path of pg_config." >&2
  exit 1
fi

if [[ -f $folder/built-for && $(<"$folder/built-for") != "$server" ]]; then
  rm -rf "$folder"
fi
mkdir -p "$folder"
[[ -f $folder/built-for ]] || echo "$server" >"$folder/built-for"
