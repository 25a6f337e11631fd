#!/bin/sh
# Print a time-bounded Splunk CLI command.
set -eu

if [ "$#" -lt 2 ]; then
  echo "usage: search.sh INDEX TERMS [EARLIEST]" >&2
  exit 2
fi

printf "splunk search 'index=%s %s earliest=%s' -maxout 200\n" "$1" "$2" "${3:--60m}"
