#!/bin/sh
# Succeed only when the given kubectl context is a staging one.
set -eu

case "${1:-}" in
  staging-*) echo "ok: $1" ;;
  *) echo "refusing: '${1:-}' is not a staging context" >&2; exit 1 ;;
esac
