# shellcheck shell=bash disable=SC2034
# Places and helpers that the scripts share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scripts=$root/scripts
build=$root/build
venv=$build/venv
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Left to itself, UBSan reports and carries on.
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

say() { echo "== $*" >&2; }

die() {
  echo "$*" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

# Sorts the files given, or else all of the project's, into cpp_files, python_files and shell_files.
sort_sources() {
  cpp_files=() python_files=() shell_files=()
  local file
  local -a files=()
  for file in "$@"; do
    [[ -f $file ]] || die "$file is not a file."
    files+=("$(realpath "$file")")
  done
  if (($# == 0)); then
    mapfile -t files < <(find "$root" -mindepth 1 \( -path "$root/build*" -o -name .git \) -prune -o -type f -print | sort)
  fi
  for file in "${files[@]}"; do
    case ${file#"$root"/} in
      *.c | *.cpp | *.h) cpp_files+=("$file") ;;
      *.py) python_files+=("$file") ;;
      dev | .ci/* | scripts/* | *.sh | *.bash) shell_files+=("$file") ;;
    esac
  done
}
