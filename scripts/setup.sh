# shellcheck shell=bash
# Sourced by the other scripts. All that it says goes to standard error, it reads no input, it
# leaves the working directory alone, and a failure exits with status 2.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc)

die() {
    echo "uetdrill set-up: $*" >&2
    exit 2
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# packages GROUP...: those of scripts/packages.
packages() {
    local name group
    while read -r name group _; do
        if [[ $name != \#* && " $* " == *" $group "* ]]; then echo "$name"; fi
    done <"$root/scripts/packages" | sort -u
}

# Debian starts a daemon as it installs it. The tests run lldpd only in namespaces of their own,
# and it must not announce this machine to its real network.
apt_install() (
    policy=/usr/sbin/policy-rc.d
    case " $* " in *" lldpd "*) daemon=lldpd ;; *) daemon= ;; esac
    if [ -n "$daemon" ] && [ ! -e $policy ]; then
        trap 'as_root rm -f $policy' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root tee $policy >/dev/null || exit
        as_root chmod +x $policy || exit
    fi
    # One unreachable source of packages need not matter; the install shows whether it does.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y -o DPkg::Lock::Timeout=120 --no-install-recommends install "$@" || exit
    [ -z "$daemon" ] || as_root update-rc.d $daemon disable
)

# install_packages GROUP...
install_packages() {
    local name installed wanted missing=()
    mapfile -t wanted < <(packages "$@")
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. Have the equivalents of:" \
            "${wanted[*]}" >&2
        return
    fi
    installed=$(dpkg-query -W -f '${db:Status-Status}:${Package} ')
    for name in "${wanted[@]}"; do
        [[ " $installed" == *" installed:$name "* ]] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || command -v sudo >/dev/null ||
        die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    echo "Installing Debian packages: ${missing[*]}" >&2
    apt_install "${missing[@]}" </dev/null >&2 || die "could not install: ${missing[*]}"
}

# conda_forge FOLDER PACKAGE...: for what Debian lacks, or has too old. It is not put on the PATH.
conda_forge() {
    local folder=$1
    shift
    [ "$(cat "$folder/wanted" 2>/dev/null)" != "$*" ] || return 0
    command -v micromamba >/dev/null ||
        die "put micromamba on the PATH, to install from conda-forge: $*"
    echo "Installing from conda-forge: $*" >&2
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$@" </dev/null >&2 ||
        die "could not install: $*"
    echo "$*" >"$folder/wanted"
}

has_verilator() {
    [[ $(verilator --version 2>/dev/null) =~ ^Verilator\ ([0-9]+)\.([0-9]+) ]] &&
        ((BASH_REMATCH[1] * 1000 + 10#${BASH_REMATCH[2]} >= 5006))
}

# Puts Verilator 5.006 or later on the PATH: the user's own, Debian's, or conda-forge's.
need_verilator() {
    if has_verilator && command -v g++ >/dev/null; then return; fi
    install_packages testbench
    if has_verilator; then return; fi
    conda_forge "$root/build/verilator" verilator
    PATH=$root/build/verilator/bin:$PATH
}

# configure_here [FLAG]...: scripts/test may have brought libraries that scripts/run did not.
configure_here() {
    local optional
    optional=$(
        pkg-config --modversion cmocka
        pkg-config --modversion libfabric
    ) || true
    if [ ! -x "$root/configure" ] || [ ! -e "$root/Makefile.in" ]; then
        (cd "$root" && autoreconf --install) || return
    fi
    if [ ! -e Makefile ]; then
        "$(realpath --relative-to=. "$root")/configure" "$@" || return
    elif [ ! -e optional.stamp ] || [ "$(cat optional.stamp)" != "$optional" ]; then
        ./config.status --recheck || return
    fi
    echo "$optional" >optional.stamp
}

# build FOLDER TARGET [CONFIGURE FLAG]...: the flags count when the folder is new.
build() {
    local folder=$1 target=$2
    shift 2
    mkdir -p "$folder" || die "cannot make $folder"
    [ -e "$folder/Makefile" ] || echo "Building in $folder" >&2
    (
        cd "$folder" && exec 9<. || exit
        # Shards of one run may all start at once.
        flock 9 && { configure_here "$@" && make -j"$cores" "$target"; } >build.log 2>&1 9>&-
    ) </dev/null && return
    tail -n 60 "$folder/build.log" >&2
    die "the build failed; all of its output is in $folder/build.log"
}

# The files of the project: all but version control, builds and what autoreconf made.
project_files() {
    (cd "$root" && find . \( -path ./.git -o -path './build*' -o -path ./autom4te.cache -o \
        -path ./m4 -o -path ./out -o -path './configure' -o -path './configure~' \) -prune -o \
        -type f -printf '%P\n' | sort)
}
