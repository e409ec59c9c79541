#!/usr/bin/env bash
# Runs every static check, over the given files or else the whole tree.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_packages clang-format-19 clang-tidy-19 shellcheck mypy
PATH=$PATH:$root/.cache/ruff/bin
command -v ruff >/dev/null || install_from_conda ruff ruff || die "linting needs ruff or micromamba on PATH"
configure
quietly cmake "$root/build" # Brings the list of compile commands up to date.

if (($#)); then
  listing=$(realpath --canonicalize-existing --relative-to="$root" "$@")
  cd "$root"
else
  cd "$root"
  listing=$(find . \( -path './build*' -o -path ./.cache -o -path ./.git \) -prune -o -type f -printf '%P\n')
fi

status=0

# Runs a command over the files whose path matches: check PATTERN COMMAND...
check() {
  local pattern=$1
  shift
  { grep -E "$pattern" <<<"$listing" || true; } | xargs --no-run-if-empty --delimiter='\n' "$@" || status=1
}

python3 -m doctest scripts/check_layers.py || status=1
scripts/check_layers.py || status=1
check '\.(h|cpp)$' clang-format-19 --dry-run --Werror
check '\.sh$|^dev$|^\.ci/run$|^scripts/(csc|ilasm)$' shellcheck --external-sources
check '\.py$' ruff check --quiet
check '\.py$' ruff format --quiet --diff
check '\.py$' mypy --no-error-summary
# Headers are checked through the files that include them.
check '\.cpp$' scripts/tidy.py

((status == 0)) || die "lint found problems"
