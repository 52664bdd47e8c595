#!/bin/bash
# index.html in headless Chromium. With UETDRILL_SHOTS set to a folder, it leaves pictures there.
# shellcheck source=tests/report/common.sh
. "$(dirname "$0")/common.sh"

in_a_browser() {
    local markup="\"'></script></pre></title><img src=x onerror=alert(1)>&lt;"
    local capture="${markup//\//}.pcap"
    model nic "name = a$markup\n[rules]\nPDS-064 = warn\n[report]\nfirmware = f$markup\noperator = Åsa\n[commands]
start = echo '<img src=y>'; touch said\nready = test -e said"
    printf 'title a%s\ncovers SES-014\nassume 0 "<img src=z>"\n' "$markup" >'<img src=t>.uet'
    exits 1 uetdrill run --certify ai-base --dut nic.ini --fault som-repeated --seed 41 --out run --keep-commands \
        wire/traffic-from-dut wire/crc-sent cms/ceiling '<img src=t>.uet'
    cp "$source_dir/pcaps/bad-som-repeated.pcap" "$capture"
    exits 1 uetdrill check "$capture" --out check
    exits 3 reporter --out=cut "${passing[@]}" abandon=
    exits 0 uetdrill report --compare run check --out both
    uetdrill list rules --format json >rules.json
    /usr/bin/python3 -B "$source_dir/tests/report/page.py" "$markup" "$capture"
}

if command -v chromium >/dev/null && command -v pdftotext >/dev/null; then
    check 'the pages show, filter and print what they should, offline' in_a_browser
else
    skip 'the pages' 'needs chromium and poppler-utils'
fi
finish
