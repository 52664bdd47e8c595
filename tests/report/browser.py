"""Opens pages in headless Chromium, and drives it over its debugging pipe."""
import base64
import fcntl
import json
import os
import pathlib
import subprocess
import tempfile

FLAGS = ['--headless', '--remote-debugging-pipe', '--disable-gpu', '--disable-quic',
         '--no-first-run', '--disable-background-networking', '--disable-component-update',
         '--disable-sync', '--disable-dev-shm-usage', '--host-resolver-rules=MAP * ~NOTFOUND']


class Browser:
    """Keeps in `requests` what a page asked for, and in `problems` what it did wrong."""

    def __enter__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command_pipe, answer_pipe = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (command_pipe[0], answer_pipe[1])]
        # Its sandbox does not start as root.
        flags = FLAGS + ['--no-sandbox'] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ['bash', '-c', f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', 'bash', 'chromium', *flags,
             f'--user-data-dir={self.home.name}', 'about:blank'],
            pass_fds=ends, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for end in (*ends, command_pipe[0], answer_pipe[1]):
            os.close(end)
        self.commands = open(command_pipe[1], 'wb')
        self.answers = open(answer_pipe[0], 'rb', buffering=0)
        self.unread, self.number, self.session = b'', 0, {}
        self.requests, self.problems, self.loaded = [], [], False
        target = self.call('Target.createTarget', url='about:blank')
        self.session = self.call('Target.attachToTarget', **target, flatten=True)
        for domain in 'Page', 'Network', 'Runtime', 'Log':
            self.call(f'{domain}.enable')
        return self

    def __exit__(self, *_):
        self.commands.close()
        self.process.wait()
        self.home.cleanup()

    def receive(self):
        while b'\0' not in self.unread:
            more = self.answers.read(1 << 20)
            assert more, 'Chromium has ended'
            self.unread += more
        text, self.unread = self.unread.split(b'\0', 1)
        message = json.loads(text)
        event = message.get('method')
        self.loaded |= event == 'Page.loadEventFired'
        if event == 'Network.requestWillBeSent':
            self.requests.append(message['params']['request']['url'])
        if event in ('Runtime.exceptionThrown', 'Log.entryAdded'):
            self.problems.append(message['params'])
        return message

    def call(self, method, **parameters):
        self.number += 1
        command = {'id': self.number, 'method': method, 'params': parameters, **self.session}
        self.commands.write(json.dumps(command).encode() + b'\0')
        self.commands.flush()
        while (message := self.receive()).get('id') != self.number:
            pass
        assert 'result' in message, message
        return message['result']

    def open(self, path, width=1100, height=800):
        self.call('Emulation.setDeviceMetricsOverride', width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        url = pathlib.Path(path).resolve().as_uri()
        self.requests, self.problems, self.loaded = [], [], False
        self.call('Page.navigate', url=url)
        while not self.loaded or self.evaluate('location.href + document.readyState') != (
                url + 'complete'):
            self.receive()
        return url

    def evaluate(self, expression):
        answer = self.call('Runtime.evaluate', expression=expression, returnByValue=True)
        assert 'exceptionDetails' not in answer, answer
        return answer['result'].get('value')

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.evaluate(f'[...document.querySelectorAll({json.dumps(selector)})]'
                             '.filter(each => each.checkVisibility()).map(each => each.textContent.trim())')

    def save(self, path):
        """A screenshot, or what it prints on A4."""
        answer = (self.call('Page.printToPDF', paperWidth=8.27, paperHeight=11.69)
                  if path.endswith('.pdf') else self.call('Page.captureScreenshot'))
        pathlib.Path(path).write_bytes(base64.b64decode(answer['data']))
