"""What page.sh expects of the pages that it made in this folder."""
import base64
import glob
import json
import os
import pathlib
import re
import subprocess
import sys

from browser import Browser

MARKUP, CAPTURE = sys.argv[1:]
RULES = json.loads(pathlib.Path('rules.json').read_text())


def same(seen, expected):
    assert seen == expected, f'{seen!r} is not {expected!r}'


def visit(browser, path, **size):
    url = browser.open(path, **size)
    same([each for each in browser.requests if not each.startswith('data:')], [url])
    same(browser.problems, [])
    same(browser.evaluate('[document.images.length, document.scripts.length]'), [0, 1])
    same(browser.evaluate('document.documentElement.scrollWidth <= innerWidth'), True)
    same(browser.evaluate('''[...document.querySelectorAll('a[href^="#"]')]
        .map(link => link.hash).filter(hash => !document.getElementById(hash.slice(1)))'''), [])
    if folder := os.environ.get('UETDRILL_SHOTS'):
        browser.save(f"{folder}/{path.split('/')[0]}-{size.get('width', 'wide')}.png")


def rows_of(browser, selector):
    return dict(zip(browser.texts(f'{selector} dt'), browser.texts(f'{selector} dd')))


def check_first_screen(browser):
    same(rows_of(browser, '#identity'), {'Firmware': 'f' + MARKUP, 'Operator': 'Åsa'})
    same(browser.texts('#verdict strong'), ['AI Base: fails'])
    assert browser.texts('#causes li')[0].startswith('SES-012')
    conditions = rows_of(browser, '#conditions')
    same([conditions[name] for name in ('Profile', 'Edition', 'UEC profile', 'Waived', 'Seed')],
         ['nic.ini', '1.0.1', 'AI Base', 'PDS-064 = warn', '41'])
    assert conditions['Attachment'].startswith('model') and 'rto ' in conditions['Timers']
    assert 'rud, rod' in conditions['Features'] and 'Skipped' in conditions
    assert conditions['Version'] in subprocess.check_output(['uetdrill', '--version'], text=True)
    assert 'not a certification' in browser.texts('.standing')[0]
    same(browser.evaluate(
        'document.querySelector("header").getBoundingClientRect().bottom <= innerHeight'), True)


def check_failure(browser, folder, test_id):
    tests = json.loads(pathlib.Path(folder, 'results.json').read_text())['tests']
    index, test = next(each for each in enumerate(tests) if each[1]['id'] == test_id)
    finding = next(each for each in test['findings'] if each['severity'] == 'fail')
    card = f'#finding-{index}'
    expected, seen = browser.texts(f'{card} dd')[:2]
    assert next(rule for rule in RULES if rule['id'] == finding['rule'])['title'] in expected
    assert finding['message'] in seen
    same(browser.texts(f'{card} .marked.fail td')[0], str(finding['frame']))
    assert ' som ' in browser.texts(f'{card} .marked.fail div')[0]
    assert browser.texts(f'{card} .left') and browser.texts(f'{card} .right')
    link = browser.evaluate(f'document.querySelector("{card} [download]").href')
    same(base64.b64decode(link.split(',')[1]), pathlib.Path(folder, test['capture']).read_bytes())
    again = subprocess.run(browser.texts(f'{card} .again')[0], shell=True, text=True,
                           capture_output=True, check=False)
    assert again.returncode == 1 and finding['message'] in again.stdout


def check_plots(browser):
    titles = [text.split(' (')[0] for text in browser.texts('figcaption')[:3]]
    same(titles, ['Bytes in flight', 'RTT', 'Entropy use'])
    boxes = browser.evaluate('''[...document.querySelectorAll('.line, .bars')].map(path => path.getBBox())
        .map(box => [box.x, box.y, box.x + box.width, box.y + box.height])''')
    assert len(boxes) >= 3 and boxes[0][2] - boxes[0][0] > 200
    for left, top, right, bottom in boxes:
        assert 40 <= left <= right <= 310.1 and 8 <= top <= bottom <= 134.1, boxes


def set_filter(browser, selector, change):
    browser.evaluate(f'''{{const field = document.querySelector('#rules {selector}'); field.{change};
        field.dispatchEvent(new Event('input', {{bubbles: true}}))}}''')
    return browser.texts('#rules tbody th')


def check_matrix(browser):
    same(browser.texts('#rules tbody th'), [rule['id'] for rule in RULES])
    same(browser.texts('#SES-012 td')[:2], ['MUST', 'A'])
    same(browser.texts('#SES-012 .badge, #LLR-001 .badge'), ['fail', 'not checked'])
    assert browser.texts('#WIRE-010 td')[2].startswith('simulation')
    looks = browser.evaluate('''['pass', 'not-checked'].map(name => getComputedStyle(
        document.querySelector(`#rules td .${name}`))).map(style => [style.font, style.color,
        style.opacity, style.backgroundColor.startsWith('rgb(')])''')
    same(looks[1], looks[0])
    unchecked = set_filter(browser, '[value=pass]', 'click()')
    assert 'WIRE-010' not in unchecked and 'LLR-001' in unchecked
    assert 'LLR-002' not in set_filter(browser, 'select', 'value = "MUST"')
    assert 'LLR-001' not in set_filter(browser, '[value=not-checked]', 'click()')
    same(set_filter(browser, '[type=search]', 'value = "ses-012 FAIL"'), ['SES-012'])


def check_print(browser):
    browser.save('printed.pdf')
    text = subprocess.check_output(['pdftotext', '-layout', 'printed.pdf', '-'], text=True)
    for part in ('Expected', 'Seen', '◀ SES-012', 'uetdrill run wire/traffic-from-dut',
                 'Bytes in flight', f'Filtered: 1 of {len(RULES)} shown'):
        assert part in text, part
    assert re.search(r'^ +1 ?/ ?[0-9]+$', text, re.MULTILINE), 'no page number'
    assert 'Any level' not in text


with Browser() as chromium:
    visit(chromium, 'run/index.html', width=420)
    visit(chromium, 'run/index.html')
    title = f"a{MARKUP} (uetdrill's own model, not a device)"
    same(chromium.texts('h1'), [title])
    same(chromium.evaluate('document.title'), 'uetdrill: ' + title)
    check_first_screen(chromium)
    same(chromium.texts('.tile .badge'), ['fails', 'fails', 'fails', 'not claimed'])
    same(len(chromium.texts('#checklist tbody .badge')), 20)
    for foreign in '<img src=t>.uet', '<img src=y>', '<img src=z>':
        assert foreign in chromium.evaluate('document.getElementById("findings").textContent')
    check_failure(chromium, 'run', 'wire/traffic-from-dut')
    check_plots(chromium)
    check_matrix(chromium)
    check_print(chromium)

    visit(chromium, 'check/index.html')
    same(chromium.texts('h1'), [CAPTURE])
    same(chromium.texts('.alarm'), [])
    check_failure(chromium, 'check', 'SES-012')

    visit(chromium, glob.glob('cut/incomplete.*/index.html')[0])
    same(chromium.texts('.alarm'), ['The run did not finish: these results are incomplete.'])

    visit(chromium, 'both/compare.html')
    assert chromium.texts('thead th')[1].startswith('a' + MARKUP)
