# shellcheck shell=bash
# Functions that install system and conda-forge packages. Other scripts source this file.

die() {
  echo "$0: $*" >&2
  exit 2
}

# install_packages PACKAGE...: installs the missing Debian packages. Unless run as root, it asks
# before it uses sudo. If it cannot install them, it lists them and fails.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "apt-get was not found. Install the equivalents of these Debian packages: $*" >&2
    return 1
  fi
  local package answer missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Missing system packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    [[ -t 0 ]] && command -v sudo >/dev/null || return 1
    read -rp "Install them with sudo apt-get? [y/N] " answer
    [[ $answer == [yY]* ]] || return 1
    sudo=(sudo)
  fi
  echo "Installing them with apt-get." >&2
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_environment NAME PACKAGE...: prints the prefix of an environment with these conda-forge
# packages. It creates the environment if necessary.
conda_environment() {
  local prefix=${STREAMGAUGE_TOOLS:-$PWD/build-tools}/$1
  shift
  if [[ $(cat "$prefix/packages.txt" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || die "micromamba is required to install these packages: $*"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 || return
    echo "$*" >"$prefix/packages.txt"
  fi
  echo "$prefix"
}

# has_cuda BUILD: succeeds if the build folder has the CUDA back end.
has_cuda() { grep -q kernels.cu "$1/compile_commands.json"; }
