#!/usr/bin/env bash
# usage: run.sh BUILD SECONDS NAME..  Fuzzes each target in turn, from the corpus and what earlier runs found.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$1 seconds=$2
shift 2
for name in "$@"; do
    found=$build/found/$name
    mkdir -p "$found"
    if "$build/tests/fuzz/fuzz_$name" -max_total_time="$seconds" -max_len=32768 -timeout=600 -rss_limit_mb=4096 \
        -artifact_prefix="$found-" "$found" "tests/fuzz/corpus/$name" 2>"$found.log"; then
        echo "$name: $(tail -n 1 "$found.log")"
    else
        grep -v "^#[0-9]" "$found.log" | tail -n 30
        exit 1
    fi
done
