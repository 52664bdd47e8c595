#!/bin/bash
# tests/docs/manual.sh [PAGE]...: runs what these pages show, or what all of them do.
pages=()
for page; do pages+=("$(realpath "$page")"); done
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=tests/docs/page.sh
. "$source_dir/tests/docs/page.sh"

[ $# -gt 0 ] || mapfile -t pages < <(find "$source_dir"/{README.md,CHANGELOG.md,docs} -name '*.md' | sort)
for page in "${pages[@]}"; do test_page "$page"; done
finish
