# shellcheck shell=bash
# shellcheck disable=SC2034
# shellcheck source=tests/support/tap.sh
# What the tests of real attachments share.
. "$(dirname "${BASH_SOURCE[0]}")/../support/tap.sh"

examples=$source_dir/examples
cable=$examples/veth/cable

# Ends the file, as skipped, where network namespaces are refused.
need_namespaces() {
    "$cable" true 2>/dev/null && return
    skip "$1" "network namespaces are refused here"
    finish
}

# verdicts FILE: the result lines of a TAP file, without the reasons for skips.
verdicts() {
    grep -E '^(not )?ok' "$1" | sed 's/# SKIP.*/# SKIP/'
}

cat >write.uet <<'END'
title   A write of three packets lands
covers  SES-021
message m write length=3*mtu
send    m[2]
send    m[0]
send    m[1] ar=1
expect  complete m
verify  memory m
END

cat >answer.uet <<'END'
title   A request is acknowledged
covers  PDS-081
message m no_op
send    m ar=1
expect  ack
END
