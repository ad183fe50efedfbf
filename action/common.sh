# What the scripts of action.yml share. That file describes the INPUT_ variables.
# shellcheck shell=bash
set -euo pipefail

refuse() {
  echo "::error title=tfsleuth::$1"
  exit 2
}

warn() { echo "::warning title=tfsleuth::$1"; }

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# Of standard input. macOS has no sha256sum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}
