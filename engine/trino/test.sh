#!/usr/bin/env bash
# Runs the Trino engine's tests, which are too heavy for .ci/run. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")"

export WEIR_TEST_TRINO="${WEIR_TEST_TRINO:-${WEIR_TOOLS:-$HOME/.cache/weir-tools}/trino}"
[ -x "$WEIR_TEST_TRINO/bin/trino-server" ] || micromamba create -q -y -p "$WEIR_TEST_TRINO" -c conda-forge trino-server=434
WEIR_TEST_NO_SKIP=1 exec nice -n 15 go test -count=1 -timeout 90m -v "$@" .
