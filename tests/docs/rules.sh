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
check 'explain says where the sources of a rule are' explain_says_where_sources_are
check 'only rules are listed as Markdown' markdown_is_for_rules
finish
