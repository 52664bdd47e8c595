#!/bin/bash
# The catalogue as its readers get it.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
# shellcheck source=tests/docs/page.sh
. "$source_dir/tests/docs/page.sh"

uetdrill list rules --format markdown >table.md
uetdrill list rules --format json | jq -r '.[] | "\(.id) \(.title) \(.why_not // "")"' >texts

table_has_each_rule_once() {
    grep -E '^\| [A-Z]+-[0-9]+ ' table.md >rows
    cut -d' ' -f2 rows | diff "$scratch/rule-ids" -
    # A | within a text must not start a column.
    refute grep -Ev '^(\|[^|]*){7}\|$' <(sed 's/\\|//g' rows)
    has rows '^\| TSS-008 .*source IP \\\|\\\| destination IP'
}

table_says_what_checks_a_rule() {
    has table.md '^\| WIRE-001 .*wire/udp-header'
    has table.md '^\| PHY-001 .*\*\*Not checked\.\*\* hidden: '
    has table.md '^\| SU1 \| github\.com/lipu0324/Soft-UE'
}

texts_cite_only_what_exists() {
    rules_exist texts
    refute grep -Ew 'D[0-9]+|sheet|section [0-9]+' texts
}

texts_have_no_keys_of_sources() {
    sed -n 's/^SOURCE("[^"]*", "\([^"]*\)".*/\1/p' "$source_dir/src/rules/sources.def" | grep -vx NOT >keys
    has keys '^SU1$'
    uetdrill list rules --format json | jq -r '.[] | .title, .clauses[].text' >requirements
    refute grep -wFf keys requirements
}

counts_add_up() {
    uetdrill list counts --format json >counts.json
    uetdrill list rules --format json >rules.json
    jq -e --slurpfile rules rules.json '
        def sum(key): map(select(.family | IN("UEC", "Practice layout", "RoCE"))[key]) | add;
        def count(which): $rules[0] | map(select(which)) | length;
        sum("rules") == count(true) and sum("checked") == count(.checked)
        and sum("checked_in_part") == count(.checked_in_part) and sum("checked_in_part") > 0
        and sum("can_fail") == count(.checked and (.severity == "fail" or .harm))
        and sum("untested") == count(.why_not // "" | startswith("untested"))
        and all(.rules == .checked + .untested + .other_reason)
        and (.[] | select(.family == "RoCE").rules) == count(.id | startswith("ROCE"))
        and (.[] | select(.family == "Practice layout").rules) == count(.practice_layout)' counts.json
}

explain_gives_the_severity() {
    printf '[dut]\nattachment = model\nedition = 1.0.3\n[rules]\nSES-014 = warn\n' >later.ini
    exits 0 uetdrill explain CBFC-033
    has stdout 'a breach: +warns'
    exits 0 uetdrill explain CBFC-033 --dut later.ini
    has stdout 'a breach: +fails$'
    exits 0 uetdrill explain SES-014.2 --dut later.ini
    has stdout 'a breach: +warns, as the profile says'
    has stdout 'SES-014.2 +It repeats buffer_offset'
    exits 0 uetdrill explain SES-020
    has stdout 'a breach: +warns'
}

explain_says_where_sources_are() {
    exits 0 uetdrill explain WIRE-003
    has stdout '^ +SUE11 +github\.com/lipu0324/Soft-UE'
    refute grep uet-ref-prov stdout
}

markdown_is_for_rules() {
    exits 2 uetdrill list tests --format markdown
    has stderr 'for rules, counts'
}

check 'the table has each rule once' table_has_each_rule_once
check 'the table says what checks a rule, and where its sources are' table_says_what_checks_a_rule
check 'the texts of rules cite only what a reader can look up' texts_cite_only_what_exists
check 'they hold the requirement alone, without the keys of its sources' texts_have_no_keys_of_sources
check 'the counts are those of the list' counts_add_up
check 'explain gives the severity that applies' explain_gives_the_severity
check 'explain says where the sources of a rule are' explain_says_where_sources_are
check 'only rules are listed as Markdown' markdown_is_for_rules
finish
