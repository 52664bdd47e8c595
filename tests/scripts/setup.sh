#!/bin/bash
# The set-up that scripts/run and scripts/test share, against stand-ins for Debian's tools, which
# only write down how they were called; and the check of the include direction.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# machine NAME 'TOOL:BODY'...: a PATH with these tools and the few real ones that set-up needs.
machine() {
    local folder=$scratch/$1 tool
    shift
    mkdir "$folder"
    for tool in dirname nproc sort; do ln -s "$(command -v "$tool")" "$folder"; done
    for tool; do
        printf '#!/bin/sh\n%s\n' "${tool#*:}" >"$folder/${tool%%:*}"
        chmod +x "$folder/${tool%%:*}"
    done
    rm -f calls
}

# install_on NAME GROUP...
install_on() {
    local folder=$scratch/$1
    shift
    PATH=$folder "$BASH" -euc ". \"\$0\"; install_packages $*" "$source_dir/scripts/setup.sh"
}

has_gcc='dpkg-query:printf "installed:gcc config-files:make "'
logs='echo "$*" >>calls; echo chatter'

a_user_installs_through_sudo() {
    machine user 'id:echo 1000' "$has_gcc" 'apt-get:exit 1' "sudo:$logs"
    exits 0 install_on user build
    [ ! -s stdout ]
    has stderr '^Installing Debian packages: autoconf .* make '
    has calls '^env DEBIAN_FRONTEND=noninteractive apt-get .* install autoconf .* make '
    refute grep -E ' (gcc|lldpd|clang)( |$)' calls
}

lldpd_is_not_left_as_a_service() {
    machine tester 'id:echo 1000' "$has_gcc" 'apt-get:exit 1' "sudo:read -r _; read -r _; $logs"
    exits 0 install_on tester test
    has calls '^update-rc.d lldpd disable$'
    # A policy that the machine's owner wrote is left alone.
    if [ -e /usr/sbin/policy-rc.d ]; then
        refute grep policy-rc.d calls
    else
        has calls '^tee /usr/sbin/policy-rc.d$'
        has calls '^rm -f /usr/sbin/policy-rc.d$'
    fi
}

trouble_is_named() {
    machine powerless 'id:echo 1000' "$has_gcc" 'apt-get:exit 1'
    exits 2 install_on powerless build
    has stderr 'as root, run: apt-get install autoconf'
    machine refused 'id:echo 1000' "$has_gcc" 'apt-get:exit 1' 'sudo:exit 1'
    exits 2 install_on refused build
    has stderr 'could not install: autoconf'
    machine other
    exits 0 install_on other build
    has stderr 'not Debian.* libpcap'
}

# includes STATUS FILE HEADER
includes() {
    mkdir -p "$(dirname "$2")"
    echo "#include $3" >"$2"
    exits "$1" "$source_dir/scripts/layers" "$2"
}

layers() {
    includes 0 src/cli/a.c '"oracle/endpoint/oracle.h"'
    includes 0 src/base/a.c '<sys/stat.h>'
    includes 1 src/oracle/a.c '"refmodel/model.h"'
    has stdout '^src/oracle/a.c:1: oracle may not include refmodel/model.h$'
    includes 1 src/refmodel/pds/a.c '<uetdrill/oracle.h>'
    includes 1 src/base/a.c '<uetdrill/packet.h>'
    includes 1 src/report/a.c '"runner/runner.h"'
    includes 1 src/codec/a.c '"base/../cli/command.h"'
    includes 1 include/uetdrill/codec.h '"base/text.h"'
}

tags() {
    echo 'struct queue {' >a.c
    echo 'enum state { IDLE };' >b.c
    exits 0 "$source_dir/scripts/tags" a.c b.c
    echo 'static const union queue {' >>b.c
    exits 1 "$source_dir/scripts/tags" a.c b.c
    has stdout '^b.c:2: the tag queue is already defined at a.c:1$'
}

check 'what is missing is named, then installed through sudo' a_user_installs_through_sudo
check 'lldpd is not left as a service' lldpd_is_not_left_as_a_service
check 'no sudo, a failed install and another distribution' trouble_is_named
check 'an include against the direction of the layers is refused' layers
check 'a tag that is defined twice is refused' tags
finish
