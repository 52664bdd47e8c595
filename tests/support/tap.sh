# shellcheck shell=bash
# Sourced by every command test. Gives $source_dir, $build_dir, $captures, a scratch folder as the
# working directory, the built programs on PATH, and TAP output.

source_dir=${UETDRILL_SOURCE:-$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)}
build_dir=${UETDRILL_BUILD:-$source_dir/build}
# Other people's captures are not part of the project; tests that need them skip without them.
# shellcheck disable=SC2034
captures=${UETDRILL_CAPTURES:-$source_dir/../shared/captures}
PATH=$build_dir:$PATH:/usr/sbin:/sbin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
export XDG_STATE_HOME=$scratch/.state # where used TSS counters are recorded
tap_count=0
tap_failed=0

# check NAME COMMAND...: passes if COMMAND succeeds. A function runs under `set -e`, so each of
# its lines is an assertion (but `! command` is not: use `refute`).
check() {
    local name=$1 status
    shift
    tap_count=$((tap_count + 1))
    (
        set -eo pipefail
        "$@"
    ) >"$scratch/.log" 2>&1
    status=$?
    if [ "$status" -eq 0 ]; then
        echo "ok $tap_count - $name"
    else
        echo "not ok $tap_count - $name"
        tail -n 40 "$scratch/.log" | sed 's/^/# /'
        tap_failed=1
    fi
}

# For a check that runs whole suites once more: leaves out the wear tests, which cost more than all
# the rest. With UETDRILL_BRIEF, as under the sanitizers, it leaves out the other families too.
lighten_suites() {
    UETDRILL_SUITES=$(mktemp -d -p "$scratch")
    export UETDRILL_SUITES
    cp -r --no-preserve=mode "$source_dir"/suites/* "$UETDRILL_SUITES"
    rm "$UETDRILL_SUITES"/*/wear-*.uet
    [ -z "${UETDRILL_BRIEF-}" ] || grep -rlZ '^family' "$UETDRILL_SUITES" | xargs -0 rm
}

# On a busy machine a run may be inconclusive, and is then made again. Any other status stands.
until_conclusive() {
    local status
    for _ in 1 2 3 4; do
        status=0
        "$@" >.attempt || status=$?
        [ "$status" -eq 3 ] || break
    done
    cat .attempt
    return "$status"
}

# skip NAME REASON
skip() {
    tap_count=$((tap_count + 1))
    echo "ok $tap_count - $1 # SKIP $2"
}

# exits STATUS COMMAND...: runs COMMAND with its output in the files stdout and stderr.
exits() {
    local wanted=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    [ "$status" -eq "$wanted" ] && return
    echo "exit status $status, not $wanted: $*"
    tail -n 30 stdout stderr
    return 1
}

# has FILE PATTERN: FILE has a line that matches the extended regular expression.
has() {
    grep -Eq -- "$2" "$1" && return
    echo "no line of $1 matches: $2"
    tail -n 30 "$1"
    return 1
}

# refute COMMAND...: COMMAND fails.
refute() {
    "$@" || return 0
    echo "succeeded, but should not have: $*"
    return 1
}

finish() {
    echo "1..$tap_count"
    exit "$tap_failed"
}
