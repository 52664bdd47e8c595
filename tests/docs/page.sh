# shellcheck shell=bash
# Checks of one Markdown page; README.md in this folder has the convention.
# shellcheck disable=SC2154 # tap.sh sets source_dir

# split_page PAGE FOLDER: each block goes to FOLDER/LINE, the rest to FOLDER/prose, and
# "LINE WORDS-OF-THE-FENCE" to FOLDER/index.
split_page() {
    mkdir -p "$2"
    awk -v folder="$2" '
        BEGIN { printf "" >(folder "/index"); printf "" >(folder "/prose") }
        /^ *```/ {
            if (block) { close(block); block = ""; next }
            indent = index($0, "`")
            block = folder "/" FNR
            printf "" >block
            print FNR, substr($0, indent + 3) >(folder "/index")
            next
        }
        block { print substr($0, indent) >block; next }
        { print >(folder "/prose") }' "$1"
}

join_continued_lines() {
    sed -e ':more' -e '/\\$/ { N; s/ *\\\n */ /; b more }' "$@"
}

# code_of FOLDER: the commands of a split page and its inline code, one a line.
code_of() {
    local line language
    while read -r line language _; do
        case $language in
        sh) join_continued_lines "$1/$line" | sed 's/\(^\| \)#.*//' ;;
        console) join_continued_lines "$1/$line" | sed -n 's/^\$ //p' ;;
        esac
    done <"$1/index"
    tr '\n' ' ' <"$1/prose" | awk -v RS='`' 'NR % 2 == 0'
}

commands_and_options_exist() {
    local command words word help status=0
    while read -r _ command words; do
        if ! help=$(uetdrill "$command" --help 2>&1); then
            echo "there is no command '$command'"
            status=1
            continue
        fi
        while read -r word; do
            [[ $word != --[a-z]* || $word == --help || $help =~ ${word}[^a-z-] ]] && continue
            echo "uetdrill $command has no option $word"
            status=1
        done < <(tr ' =[]' '\n' <<<"$words")
    done < <(code_of "$1" | sed -E 's,(scripts|examples/veth)/run ,uetdrill run ,' |
        grep -Eo '(^|[ (]|build/|bin/)uetdrill [a-z][^|;&)]*' | sed 's/^ //' | sort -u)
    return $status
}

paths_exist() {
    local path status=0
    while read -r path; do
        compgen -G "$source_dir/$path" >/dev/null && continue
        echo "there is no $path"
        status=1
    done < <(code_of "$1" | tr -s ' ' '\n' | sort -u |
        grep -Ex '(bench|debian|docs|examples|include|lib|pcaps|scripts|src|suites|tests)/[a-z0-9_./*-]*')
    return $status
}

# unknown_rules: prints the ids on standard input that the catalogue lacks.
unknown_rules() {
    local families
    families=$(cut -d- -f1 "$scratch/rule-ids" | uniq | paste -sd'|')
    grep -Eow "($families)-[0-9]{3}" | grep -vxFf "$scratch/rule-ids"
}
uetdrill list rules | cut -d' ' -f1 >"$scratch/rule-ids"

rules_exist() {
    refute grep . <(unknown_rules <"$1")
}

# anchors PAGE: as GitHub makes them from the headings.
anchors() {
    sed -En 's/^#+ +//p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

# links_resolve FOLDER PAGE
links_resolve() {
    local link file status=0
    while read -r link; do
        file=$(dirname "$2")/${link%%#*}
        [[ $link != \#* ]] || file=$2
        if [ -e "$file" ]; then
            [[ $link != *\#* ]] || grep -qxF -- "${link#*#}" <(anchors "$file") && continue
        fi
        echo "broken link: $link"
        status=1
    done < <(grep -Eo '\]\([^): ]+\)' "$1/prose" | sed 's/^](//; s/)$//')
    return $status
}

# A command in a block of no language would escape the test.
blocks_are_marked() {
    local line language
    while read -r line language _; do
        [[ $language != sh && $language != console ]] || continue
        grep -E '^(\$ |uetdrill [a-z]|(scripts|examples)/[a-z/-]+( |$))' "$1/$line" || continue
        echo "the block at line $line has commands, so it needs \`\`\`sh or \`\`\`console"
        return 1
    done <"$1/index"
}

if unshare -rn true 2>/dev/null; then have_netns=yes; else have_netns=; fi

# A page may call make, which must not take itself for a part of `make check`.
unset MAKEFLAGS MAKELEVEL MFLAGS

# shell SCRIPT
shell() {
    if [ -n "$have_netns" ]; then
        timeout 120 unshare -rn bash -ec "ip link set lo up; $1" </dev/null
    else
        timeout 120 bash -ec "$1" </dev/null
    fi
}

# shellcheck disable=SC2016 # the inner shell expands them
run_sh() {
    shell "set -o pipefail; trap 'echo \"failed: \$BASH_COMMAND\"' ERR
$(join_continued_lines "$1" |
        sed -E 's/^(.*[^ ]) +#.*exits ([0-9]+).*/{ \1; } \&\& exited=0 || exited=$?; [ $exited = \2 ]/')"
}

run_timed() {
    until_conclusive run_sh "$1"
}

# prints COMMAND TEXT
prints() {
    local output pattern status=0 wanted=0
    [[ ! $1 =~ \#.*exits\ ([0-9]+) ]] || wanted=${BASH_REMATCH[1]}
    output=$(shell "$1" 2>&1) || status=$?
    if [ "$status" -ne "$wanted" ]; then
        printf '%s\nexit status %d, not %d: %s\n' "$(tail <<<"$output")" "$status" "$wanted" "$1"
        return 1
    fi
    # shellcheck disable=SC2001 # too many characters for ${//}
    pattern=$(sed 's/[][\\*?()|]/\\&/g' <<<"$2")
    pattern=${pattern//...$'\n'/*}
    pattern=${pattern//$'\n'.../*}
    # shellcheck disable=SC2053 # it is a pattern
    [[ $output == ${pattern//.../*} ]] && return
    printf '$ %s\n' "$1"
    diff <(echo "${2%$'\n'}") - <<<"$output" | head -n 30
    return 1
}

run_console() {
    local line command='' shown=''
    while IFS= read -r line; do
        if [[ $line == '$ '* ]]; then
            [ -z "$command" ] || prints "$command" "$shown" || return
            command=${line#'$ '} shown=
        else
            shown+=$line$'\n'
        fi
    done < <(join_continued_lines "$1" && echo '$ ')
}

# lacking NAME,NAME: prints the first that is missing.
lacking() {
    local name
    for name in ${1//,/ }; do
        case $name in
        netns) [ -n "$have_netns" ] ;;
        installed) [ -n "${installed-}" ] ;;
        *) command -v "$name" >/dev/null ;;
        esac || { echo "$name" && return; }
    done
}

# is_quoted BLOCK PATH
is_quoted() {
    [[ $(<"$source_dir/$2") == *"$(<"$1")"* ]]
}

# A block may be only a part of a profile, so only errors that name a line count.
keys_are_right() {
    cp "$1" .block.ini
    uetdrill decode --dut .block.ini /dev/null >.block.out 2>&1 || [ $? -eq 2 ]
    refute grep '\.block\.ini:[0-9]' .block.out
}

# run_blocks FOLDER NAME, in the page's scratch folder.
run_blocks() {
    local line language words word missing
    while read -r line language words; do
        missing=
        [ "$language" != ini ] || check "$2:$line is a profile" keys_are_right "$1/$line"
        for word in $words; do
            case $word in
            no-run) language= ;;
            timed) language=timed ;;
            needs=*) missing=$(lacking "${word#*=}") ;;
            file=*) install -D "$1/$line" "${word#*=}" && language= ;;
            from=*) check "$2:$line is quoted" is_quoted "$1/$line" "${word#*=}" ;;
            *) check "$2:$line: unknown word '$word'" false ;;
            esac
        done
        [[ $language =~ ^(sh|timed|console)$ ]] || continue
        if [ -n "$missing" ]; then
            skip "$2:$line runs" "no $missing"
        else
            check "$2:$line runs" "run_$language" "$1/$line"
        fi
    done <"$1/index"
}

# run_page PAGE
run_page() {
    local parts example
    parts=$(mktemp -d -p "$scratch")
    split_page "$1" "$parts"
    mkdir "$parts/work" && cd "$parts/work" || return
    for example in "$source_dir"/{examples,pcaps,reports}; do
        [ ! -e "$example" ] || cp -R "$example" .
    done
    chmod -R u+w .
    run_blocks "$parts" "${1#"$source_dir/"}"
}

generated_parts_are_current() {
    "$source_dir/scripts/refresh-page" "$1" >"$scratch/refreshed"
    diff "$1" "$scratch/refreshed"
}

# test_page PAGE
test_page() {
    local name=${1#"$source_dir/"} parts
    parts=$(mktemp -d -p "$scratch")
    split_page "$1" "$parts"
    check "$name: links" links_resolve "$parts" "$1"
    check "$name: paths" paths_exist "$parts"
    check "$name: rules" rules_exist "$1"
    check "$name: commands and options" commands_and_options_exist "$parts"
    check "$name: no command is in an unmarked block" blocks_are_marked "$parts"
    check "$name: generated parts" generated_parts_are_current "$1"
    run_page "$1"
}
