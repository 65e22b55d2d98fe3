#!/usr/bin/env bash
# Usage: install-packages.sh JOB
# Installs the Debian or Ubuntu packages that a job lacks, and names them first:
#   build    libraries and build tools
#   servers  build, and what throwaway PostgreSQL, Redis and Kafka need
#   peers    servers, and the decoderbufs plugin and kcat, which tests run
#   lint     build, and the linters
#   deb      build, and Debian's packaging tools
#   rpm      build, and rpmbuild
#   fuzz     build, and clang with libFuzzer
#   roots    servers, deb and rpm, their checkers, and debootstrap
# The toolchain is newer than what apt has, so it is only checked for.
# No service is started or restarted, and no PostgreSQL cluster is created. An installed PostgreSQL
# is upgraded only if apt needs that and MAY_UPGRADE_POSTGRES is set.
set -euo pipefail

readonly SERVICE_POLICY=/usr/sbin/policy-rc.d
readonly CLUSTER_POLICY=/etc/postgresql-common/createcluster.d/pgsluice-no-cluster.conf

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# Usage: require NAME MINIMUM COMMAND...
# The first version number that the command prints must be at least MINIMUM.
require() {
  local name=$1 minimum=$2 found=none
  shift 2
  if [[ $("$@" 2>/dev/null) =~ [0-9]+(\.[0-9]+)* ]]; then
    found=${BASH_REMATCH[0]}
    printf '%s\n' "$minimum" "$found" | sort --version-sort --check=quiet && return
  fi
  echo "pgsluice needs $name $minimum or later (found: $found). Install it, first on PATH." >&2
  exit 1
}

require_toolchain() {
  require GCC 16 "${CXX:-c++}" -dumpversion
  require CMake 4.4 cmake --version
  [[ $1 =~ build|deb|rpm|fuzz ]] && return
  require Python 3.15 python3 --version
  [[ $1 == lint ]] && return
  require Java 25 java --version
  require Maven 3.10 mvn --version
}

# The major version whose packages PG_CONFIG stands for. Nothing for a PostgreSQL from elsewhere,
# and N while the package lists are not there to ask.
postgres_version() {
  local pg_config=${PG_CONFIG:-pg_config} bindir
  if ! bindir=$("$pg_config" --bindir 2>/dev/null); then
    if [[ $pg_config == pg_config ]]; then
      bindir=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    else
      bindir=$pg_config
    fi
  fi
  if [[ $bindir =~ ^/usr/lib/postgresql/([0-9]+)/ ]]; then
    echo "${BASH_REMATCH[1]}"
  elif [[ $bindir == '/usr/lib/postgresql/*/bin' ]]; then
    if [[ $(apt-cache depends postgresql 2>/dev/null) =~ postgresql-([0-9]+) ]]; then
      echo "${BASH_REMATCH[1]}"
    else
      echo N
    fi
  fi
}

wanted_packages() {
  local job=$1 version
  version=$(postgres_version)
  echo make ninja-build pkg-config libpq-dev protobuf-c-compiler libprotobuf-c-dev \
    librdkafka-dev libluajit-5.1-dev libhiredis-dev libtomlplusplus-dev libcli11-dev \
    libspdlog-dev libfmt-dev nlohmann-json3-dev libsimdjson-dev libmurmurhash-dev libiberty-dev \
    doctest-dev libre2-dev libcpp-httplib-dev prometheus-cpp-dev libsystemd-dev libssl-dev \
    libicu-dev "${version:+postgresql-server-dev-$version}"
  [[ $job =~ deb|roots ]] && echo build-essential debhelper
  [[ $job =~ rpm|roots ]] && echo rpm
  [[ $job == roots ]] && echo lintian rpmlint debootstrap git systemd
  [[ $job == fuzz ]] && echo clang-22 libclang-rt-22-dev
  [[ $job =~ build|deb|rpm|fuzz ]] && return

  echo ca-certificates
  if [[ $job == lint ]]; then
    echo clang-format-22 clang-tidy-22 shellcheck
    return
  fi

  echo "${version:+postgresql-$version}"
  command -v redis-server >/dev/null || echo redis-server
  command -v openssl >/dev/null || echo openssl
  [[ $job != peers ]] || echo kcat protobuf-compiler "${version:+postgresql-$version-decoderbufs}"
}

find_missing() {
  local package
  missing=()
  for package in $(wanted_packages "$1"); do
    is_installed "$package" || missing+=("$package")
  done
}

# The newest headers would bring the newest server with them.
match_headers_to_installed_server() {
  local i server version
  for i in "${!missing[@]}"; do
    [[ ${missing[i]} == postgresql-server-dev-* ]] || continue
    server=postgresql-${missing[i]##*-}
    is_installed "$server" || continue
    version=$(dpkg-query --show --showformat='${Version}' "$server")
    if [[ $(apt-cache madison "${missing[i]}") == *" $version "* ]]; then
      missing[i]+="=$version"
    fi
  done
}

# In apt's plan, an upgrade has the old version in brackets after the name.
refuse_to_change_postgres() {
  local plan changes
  plan=$(apt-get --simulate --no-install-recommends install "${missing[@]}")
  changes=$(grep -E '^(Inst postgresql-([0-9]+|common) \[|Remv postgresql)' <<<"$plan") || return 0
  cat >&2 <<END
Nothing was installed, because apt would also change this machine's PostgreSQL:
$changes
When that suits you, run: apt-get install --no-install-recommends ${missing[*]}
END
  exit 1
}

restore_policies() {
  as_root rm -f "$SERVICE_POLICY" "$CLUSTER_POLICY"
  if [[ -e $SERVICE_POLICY.before-pgsluice ]]; then
    as_root mv "$SERVICE_POLICY.before-pgsluice" "$SERVICE_POLICY"
  fi
}

forbid_services_and_clusters() {
  if [[ -e $SERVICE_POLICY ]]; then
    as_root mv "$SERVICE_POLICY" "$SERVICE_POLICY.before-pgsluice"
  fi
  trap restore_policies EXIT
  printf '#!/bin/sh\nexit 101\n' | as_root tee "$SERVICE_POLICY" >/dev/null
  as_root chmod 755 "$SERVICE_POLICY"
  as_root mkdir -p "$(dirname "$CLUSTER_POLICY")"
  echo 'create_main_cluster = false' | as_root tee "$CLUSTER_POLICY" >/dev/null
}

keep_redis_from_starting_at_boot() {
  if command -v systemctl >/dev/null; then
    as_root systemctl --quiet disable redis-server
  else
    as_root update-rc.d redis-server disable
  fi
}

job=${1:-}
if [[ ! $job =~ ^(build|servers|peers|lint|deb|rpm|fuzz|roots)$ ]]; then
  echo "Usage: $0 build|servers|peers|lint|deb|rpm|fuzz|roots" >&2
  exit 2
fi

require_toolchain "$job"

if ! command -v apt-get >/dev/null; then
  echo "This machine has no apt-get, so nothing is installed. It needs the equivalents of:"
  wanted_packages "$job" | xargs
  exit 0
fi

find_missing "$job"
((${#missing[@]} > 0)) || exit 0

echo "Installing with apt-get: ${missing[*]}"
if ((EUID != 0)) && ! command -v sudo >/dev/null; then
  echo "That needs root or sudo. Run as root: $0 $job" >&2
  exit 1
fi
as_root apt-get -qq update || echo "Going on with the package lists that could be read." >&2
find_missing "$job"
match_headers_to_installed_server
[[ -n ${MAY_UPGRADE_POSTGRES:-} ]] || refuse_to_change_postgres
forbid_services_and_clusters
as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
  apt-get -qq -o Dpkg::Use-Pty=0 --yes --no-install-recommends install "${missing[@]}"
if [[ " ${missing[*]} " == *" redis-server "* ]]; then
  keep_redis_from_starting_at_boot
fi
