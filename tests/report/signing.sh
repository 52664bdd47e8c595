#!/bin/bash
# report --sign and verify, and the keys that must stay out of a report.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

for name in lab other; do
    openssl genpkey -algorithm ed25519 -out "$name.pem"
    openssl pkey -in "$name.pem" -pubout -out "$name.pub"
done

signed() {
    model nic
    exits 0 uetdrill run wire/crc-sent --dut nic.ini --out signed
    exits 0 uetdrill report signed --sign lab.pem
    sed 1d signed/manifest.sha256 | cut -d '*' -f 2 | diff - <(printf '%s\n' index.html \
        inputs/profile.ini inputs/wire/crc-sent.uet junit.xml results.json wire/crc-sent.pcapng)
    cmp nic.ini signed/inputs/profile.ini
    cmp "$source_dir/suites/wire/crc-sent.uet" signed/inputs/wire/crc-sent.uet
    exits 0 uetdrill verify signed/ --key lab.pub
    openssl pkeyutl -verify -pubin -inkey lab.pub -rawin -in signed/manifest.sha256 \
        -sigfile signed/manifest.sig
    (cd signed && sha256sum --strict --check manifest.sha256)
}

# after COMMAND LINE...: what verify says of a copy that COMMAND has been at.
after() {
    rm -rf copy
    cp -r signed copy
    (cd copy && eval "$1")
    exits 1 uetdrill verify copy --key lab.pub
    printf '%s\n' "${@:2}" 'copy is not what this key signed' | diff - stdout
}

differences_are_named() {
    local bad='BAD SIGNATURE: manifest.sha256 or manifest.sig was changed, or another key signed it'
    after 'echo >>results.json; rm inputs/profile.ini; touch wire/.more' \
        'REMOVED inputs/profile.ini' 'CHANGED results.json' 'ADDED wire/.more'
    after 'ln -sf ../signed/junit.xml .; mkfifo pipe' 'CHANGED junit.xml' 'ADDED pipe'
    after "touch wire/manifest.sig \$'a\\nb'" 'ADDED a\x0ab' 'ADDED wire/manifest.sig'
    after 'rm index.html; sed -i /index.html/d manifest.sha256' "$bad"
    after 'echo >>manifest.sig' "$bad"
    after 'uetdrill report . --sign ../other.pem' "$bad"
    after 'rm manifest.sig' 'REMOVED manifest.sig'
}

refusals() {
    openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out curve.pem
    exits 2 uetdrill report signed --sign curve.pem
    has stderr 'curve.pem: a key of type EC, not Ed25519'
    exits 2 uetdrill report signed --sign lab.pub
    has stderr 'no private key'
    exits 2 uetdrill verify signed --key nic.ini
    exits 2 uetdrill verify signed
    exits 2 uetdrill verify nowhere --key lab.pub
    cp -r signed spoilt
    cp lab.pem spoilt
    exits 2 uetdrill report spoilt --sign spoilt/lab.pem
    has stderr 'holds a private key'
    rm spoilt/lab.pem spoilt/wire/crc-sent.pcapng
    exits 2 uetdrill report spoilt --sign lab.pem
    has stderr 'wire/crc-sent.pcapng is missing'
    exits 3 reporter --out=cut "${passing[@]}" abandon=
    exits 2 uetdrill report cut/incomplete.* --sign lab.pem
    has stderr 'did not finish'
    exits 0 uetdrill verify signed --key lab.pub
}

merged_and_replaced() {
    exits 0 uetdrill run wire/crc-sent --shard 1/1 --out part
    exits 0 uetdrill report --merge part --out whole --sign <(cat lab.pem)
    exits 0 uetdrill verify whole --key lab.pub
    exits 0 uetdrill run wire/crc-checked --out whole
    refute compgen -G 'whole/manifest*'
}

# The profile has the key in a comment and in a command, which prints it in several forms.
no_tss_key() {
    local key=8f3a61c07be2d94510aa73fe6c2b98d4e1075f3cb6a2904d78e5c31f0b9d62a7
    local pairs
    pairs=$(fold -w 2 <<<"$key" | xargs)
    echo "key0 = $key" >domain.keys
    model secured "[tss]\nkeys = domain.keys\n; was ${key^^}\n[commands]
start = echo key $key, 0x${pairs// /, 0x}, ${pairs// /:}, ${key:21} is set; touch said
ready = test -e said"
    exits 1 uetdrill run wire/traffic-from-dut --dut secured.ini --fault som-repeated --out secured --keep-commands \
        --format json
    gives stdout '.tests[0].output | test("^key [*]{64}, .* is set")' true
    # The ladder has what the key opened.
    gives stdout '.tests[0].ladder | map(.summary | test("^TSS .*psn=")) | all' true
    has secured/inputs/profile.ini '^keys = domain.keys$'
    find stdout stderr secured -type f -exec cat {} + >everything
    sed 's/0x//g' everything | tr -d ' ,:' >squeezed
    od -An -v -tx1 everything | tr -d ' \n' >>squeezed
    refute grep -ai -e "${key:0:16}" -e "${key:24:16}" -e "${key:48}" squeezed
}

check 'every result, capture, script and profile is signed, as openssl confirms' signed
check 'verify names what was changed, added or removed' differences_are_named
check 'a wrong key or an unsound report is refused' refusals
check 'a merge can be signed, and a signature goes with its report' merged_and_replaced
check 'no TSS key reaches a report' no_tss_key
finish
