#!/bin/bash
# --help, the man pages and bash completion; colour and progress lines, on a terminal and off it.
# shellcheck disable=SC2016
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

mapfile -t commands < <(sed -n 's/^COMMAND(\(.*\))$/\1/p' "$source_dir/src/cli/commands.def")
escape=$'\033'

# options_of COMMAND
options_of() {
    uetdrill "$1" --help | sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p'
}

examples() {
    local command option
    uetdrill --help >overview
    for command in "${commands[@]}"; do
        has overview "^  $command +[A-Z]"
        exits 0 uetdrill "$command" --help
        uetdrill help "$command" | cmp stdout -
        sed '1,/^Example:/d' stdout | grep -o "uetdrill $command .*" >example
        options_of "$command" >known
        while read -r option; do
            has known "^$option\$"
        done < <(grep -o -- ' --[a-z0-9-]*' example)
    done
}

# refused PATTERN ARGUMENT...
refused() {
    exits 2 uetdrill "${@:2}"
    has stderr "$1"
}

mistakes() {
    exits 2 uetdrill
    has stderr '^Usage'
    exits 2 uetdrill help chekc
    has stderr "the nearest is 'check'"
    exits 2 uetdrill help run check
    exits 2 uetdrill help run --bash-completion
    exits 2 uetdrill explain --all
    has stderr 'uetdrill explain --help'
    refused "unknown command 'x.pcap'; .uetdrill --help" x.pcap
    refused "a command must come before '--dut'" --dut nic.ini run
    refused "the nearest is 'dut'" run --dtu nic.ini
    refused 'dut needs a value' run --dut --out results
    refused 'dut needs a value' run --dut=
    refused 'write --strict=must' run --strict must
    refused 'uetdrill run --dut nic.ini' run nic.ini
    refused 'uetdrill doctor --dut nic.ini' doctor nic.ini
    refused 'gen takes only options' gen x.pcap
    refused 'not the id of a rule' explain ses/write-order
    refused "the nearest is 'SES-014'" explain ses14
}

man_pages() {
    local command option
    uetdrill help --man | groff -man -ww -Tascii -P-cbou >overview 2>warnings
    for command in "${commands[@]}"; do
        has overview "uetdrill-$command\\(1\\)"
        uetdrill help "$command" --man | groff -man -ww -Tascii -P-cbou -rLL=200n >page 2>>warnings
        for option in $(options_of "$command"); do
            has page "^ +$option( |\\[|\$)"
        done
        grep -F -- "$(uetdrill "$command" --help | tail -n 1)" page
    done
    refute grep . warnings
}

# offers WORD...: what bash is offered for the last word, sorted, on one line.
offers() {
    COMP_WORDS=(uetdrill "$@")
    COMP_CWORD=$#
    set +e
    _uetdrill uetdrill "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u | xargs
}

# completes EXPECTED WORD...
completes() {
    diff <(echo "$1") <(offers "${@:2}")
}

completion() {
    local command option
    # shellcheck source=/dev/null
    . <(uetdrill help --bash-completion)
    mkdir -p files/results
    cd files
    touch nic.ini notes.txt mine.uet
    for command in "${commands[@]}"; do
        completes "$command" "$command"
        completes "$( (options_of "$command" && echo --help) | LC_ALL=C sort | xargs)" "$command" --
        # Whatever takes a path is offered one.
        for option in $(uetdrill "$command" --help |
            sed -En 's/^  (--[a-z0-9-]*) [^ ]*(FILE|DIR|CAPTURE|[A-Z]\.[a-z]).*/\1/p'); do
            completes results "$command" "$option" resu
        done
    done
    completes 'nic.ini results' run --dut ''
    completes 'results' run --out ''
    completes 'json junit' run --format j
    completes 'tap text' run --format = t
    completes 'must' run --strict =
    completes 'ses' run --strict se
    completes 'mine.uet' run mi
    completes 'ses/write-order' run ses/write-ord
    completes 'som-repeated' serve --fault som-rep
    completes 'SES-014' explain SES-014
    completes 'faults' list fa
    completes 'nic.ini notes.txt' check n
    completes '' run --seed ''
    completes '' nonsense ''
}

# on_terminal COMMAND: what it prints under a pseudo-terminal goes to the file `screen`.
on_terminal() {
    env -u NO_COLOR TERM=xterm SHELL=/bin/sh script -qc "$1" /dev/null </dev/null >screen
}

# The same keys as at a prompt: bash itself splits the words and calls the function.
real_tab_key() {
    uetdrill help --bash-completion >rc
    printf 'uetdrill expla\t SES-014\nuetdrill list ru\t--format=j\t| head -n 1\nexit\n' |
        TERM=dumb SHELL=/bin/sh HISTFILE=/dev/null timeout 60 script -qc 'bash --rcfile rc -i' /dev/null >screen
    has screen 'buffer_offset'
    has screen 'list rules --format=json'
}

# colour_of COMMAND
colour_of() {
    on_terminal "$1"
    has screen "$escape\\[[0-9;]+m"
    for quiet in "NO_COLOR=1 $1" "TERM=dumb $1" "$1 | cat"; do
        on_terminal "$quiet"
        has screen .
        refute grep "$escape" screen
    done
}

no_colour_for_machines() {
    for format in tap json junit; do
        on_terminal "uetdrill run ses/write-order --format $format"
        has screen write-order
        refute grep "$escape" screen
    done
}

progress() {
    local slow='uetdrill explore --time 600ms'
    on_terminal "$slow"
    has screen "$escape\\[K[0-9]+ frames"
    on_terminal "TERM=dumb $slow & $slow 2>errors; wait"
    has screen passed
    refute grep "$escape\\[K" screen errors
}

check "every command has --help with an example, whose options exist" examples
check "a mistake gets a line that helps" mistakes
if command -v groff >/dev/null; then
    check "the man pages have every option and example, and draw no warning" man_pages
else
    skip "the man pages" "groff is not installed"
fi
check "bash completes commands, options and their values" completion
if script -qc true /dev/null </dev/null >/dev/null 2>&1; then
    check "the tab key works in a real bash" real_tab_key
    check "run has colour only on a terminal, and never with NO_COLOR" colour_of 'uetdrill run ses/write-order'
    check "so has check" colour_of "uetdrill check '$source_dir/pcaps/bad-som-repeated.pcap'"
    check "so has doctor" colour_of "uetdrill doctor --dut '$source_dir/examples/profiles/model.ini'"
    check "TAP, JSON and JUnit never have colour" no_colour_for_machines
    check "a progress line shows only on a terminal that can erase it" progress
else
    skip "colour and progress" "there is no pseudo-terminal"
fi
finish
