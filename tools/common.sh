# shellcheck shell=bash
# What tools/setup, tools/test, tools/lint and .ci/run share. It moves to the repository root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { printf '== %s\n' "$*" >&2; }

# Prints the packages of the given purposes that are not installed.
missing_packages() {
  local purpose names name
  while read -r purpose names; do
    [[ " $* " == *" $purpose "* ]] || continue
    for name in $names; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || echo "$name"
    done
  done < <(grep '^[a-z]' tools/packages.txt)
}

install_missing() {
  if [[ -n ${PATHFOLD_NO_INSTALL:-} ]] || ! command -v apt-get >/dev/null; then
    say "Installing nothing; tools/packages.txt lists what is needed"
    return
  fi
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "These packages are missing, and installing them needs root or sudo: ${missing[*]}"
      say "If you have them from elsewhere, set PATHFOLD_NO_INSTALL=1"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  # One broken source need not stop the packages that come from the others.
  "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying the lists that it has"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER [CMAKE OPTIONS]: a new folder compiles each source folder as one unit, which is much quicker from
# scratch. An existing one keeps its own choices.
configure() {
  local folder=$1 defaults=()
  shift
  [[ -f $folder/CMakeCache.txt ]] || defaults=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
  cmake -S . -B "$folder" "${defaults[@]}" "$@"
}
