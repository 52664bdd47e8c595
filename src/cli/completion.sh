# shellcheck shell=bash
# Bash completion for uetdrill, as `uetdrill help --bash-completion` prints it. That command adds
# _uetdrill_describe COMMAND, which sets $commands, $operands and $options from the table of commands.

# _uetdrill_add ARGUMENTS: offers what compgen finds for the word that is being typed.
_uetdrill_add() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$typed")
}

# _uetdrill_files [ENDING]
_uetdrill_files() {
    compopt -o filenames 2>/dev/null
    _uetdrill_add -d
    _uetdrill_add -f -X "!*${1-}"
}

# _uetdrill_listed LIST: the names that `uetdrill list` gives.
_uetdrill_listed() {
    "${program/#\~\//$HOME/}" list "$1" 2>/dev/null | cut -d ' ' -f 1
}

# _uetdrill_offer USAGE: offers what fits a usage such as "[SUITE|FILE.uet]..." or "text|json".
_uetdrill_offer() {
    local kind kinds usage=${1//.../}
    IFS='| ' read -ra kinds <<<"${usage//[]=[]/}"
    for kind in "${kinds[@]}"; do
        case $kind in
        [A-Z]*.*) _uetdrill_files ".${kind#*.}" ;;
        FILE | CAPTURE | KEY) _uetdrill_files ;;
        DIR) compopt -o filenames 2>/dev/null; _uetdrill_add -d ;;
        COMMAND) _uetdrill_add -W "$commands" ;;
        RULE) _uetdrill_add -W "$(_uetdrill_listed rules)" ;;
        TEST) [[ $typed != */* ]] || _uetdrill_add -W "$(_uetdrill_listed tests)" ;;
        SUITE) _uetdrill_add -W "$(_uetdrill_listed tests | cut -d / -f 1 | uniq)" ;;
        [[:lower:]]*) _uetdrill_add -W "$kind" ;;
        esac
    done
}

# _uetdrill_value OPTION
_uetdrill_value() {
    case $1 in
    --fault | --variant) _uetdrill_add -W "$(_uetdrill_listed "${1#--}s")" ;;
    --interface) _uetdrill_add -W "$(ls /sys/class/net)" ;;
    *) _uetdrill_offer "${options[$1]-}" ;;
    esac
}

_uetdrill() {
    local program=$1 typed=$2 before=$3 commands='' operands='' IFS=$' \t\n'
    local -A options=()
    _uetdrill_describe "${COMP_WORDS[1]}"
    COMPREPLY=()
    # Bash makes three words of --format=json.
    if [ "$COMP_CWORD" -eq 1 ]; then
        _uetdrill_add -W "$commands --help --version"
    elif [ "${COMP_WORDS[COMP_CWORD]}" = = ]; then
        typed=
        _uetdrill_value "${COMP_WORDS[COMP_CWORD - 1]}"
    elif [ "$before" = = ]; then
        _uetdrill_value "${COMP_WORDS[COMP_CWORD - 2]}"
    elif [[ $before == --* && ${options[$before]-} == [!\[]* ]]; then
        _uetdrill_value "$before"
    elif [[ $typed == -* || -z $operands ]]; then
        _uetdrill_add -W "${!options[*]}"
    elif [ -z "$typed" ]; then
        # Hundreds of rules would bury the rest.
        _uetdrill_offer "${operands/|RULE/}"
    else
        _uetdrill_offer "$operands"
    fi
}

complete -F _uetdrill uetdrill
