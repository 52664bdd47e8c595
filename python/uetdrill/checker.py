"""Judges a device by what passes its port, and by what it does to memory."""

from __future__ import annotations

import enum
import itertools
import os
from ctypes import c_bool, c_char_p, c_uint64
from dataclasses import dataclass

from uetdrill._library import Bytes, Handle, Value, call, demand, sized, text, words
from uetdrill.frames import End, Setup


class Status(enum.IntEnum):
    """The exit statuses of `uetdrill check`."""

    PASSED = 0
    FAILED = 1
    UNDECIDED = 3


@dataclass(frozen=True)
class Finding:
    rule: str
    fails: bool
    """Else it is a warning."""
    frame: int
    """From 1; 0 if no single frame shows it."""
    message: str


@dataclass(frozen=True)
class Exercised:
    occasions: int
    breaches: int


@dataclass(frozen=True)
class Result:
    status: Status
    findings: list[Finding]
    unfinished: list[str]
    exercised: dict[str, Exercised]
    report: str

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    def __bool__(self) -> bool:
        return self.passed


class Checker(Handle):
    """Sits at the device's port from reset on. Each flag is a promise to report all of that kind.

    With `out`, the results, the report and the frames go to that folder at `finish`.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        stores: bool = False,
        completions: bool = False,
        link_words: bool = False,
        deliveries: bool = False,
        out: str | os.PathLike[str] | None = None,
    ) -> None:
        flags = (stores, completions, link_words, deliveries)
        sight = sum(1 << bit for bit, given in enumerate(flags) if given)
        pointer = demand("checker_open", setup._handle, sight, os.fspath(out or ""))
        super().__init__(pointer, "checker_free")

    def see(self, sender: End, now: int, frame: Bytes) -> None:
        demand("checker_see", self._handle, sender, now, *sized(frame))

    def post(self, now: int, verb: str, **keys: Value) -> None:
        """The device accepted a `register`, `post`, `start` or `write` of the agent protocol."""
        demand("checker_post", self._handle, now, f"{verb} {words(keys)}")

    def fill(self, buffer: int, offset: int, data: Bytes) -> None:
        """The application put these bytes into one of its buffers."""
        demand("checker_fill", self._handle, buffer, offset, *sized(data))

    def store(self, buffer: int, offset: int, data: Bytes) -> None:
        """The device wrote these bytes to memory."""
        demand("checker_store", self._handle, buffer, offset, *sized(data))

    def complete(self, now: int, **keys: Value) -> None:
        """The device reported a completion, with the keys that answer `poll`."""
        demand("checker_complete", self._handle, now, words(keys))

    def word(self, sender: End, picoseconds: int, control: int, data: int) -> None:
        """A word of the xMII, with lane 0 in the lowest bits."""
        demand("checker_word", self._handle, sender, picoseconds, control, data)

    def trace(self, line: str) -> None:
        """Any line of a link trace after its header."""
        demand("checker_trace", self._handle, line)

    def settle(self, now: int) -> None:
        """The device has had all the time that it needs: what it still owes becomes a finding."""
        demand("checker_settle", self._handle, now)

    @property
    def findings(self) -> list[Finding]:
        """So far: the first 20 of each rule."""
        rule, fails, frame, message = c_char_p(), c_bool(), c_uint64(), c_char_p()
        found: list[Finding] = []
        while call("checker_finding_parts", self._handle, len(found), rule, fails, frame, message):
            found.append(Finding(text(rule.value), fails.value, frame.value, text(message.value)))
        return found

    @property
    def exercised(self) -> dict[str, Exercised]:
        """The rules that were put to the test so far."""
        rule, occasions, breaches = c_char_p(), c_uint64(), c_uint64()
        rules: dict[str, Exercised] = {}
        while call("checker_exercised", self._handle, len(rules), rule, occasions, breaches):
            rules[text(rule.value)] = Exercised(occasions.value, breaches.value)
        return rules

    def finish(self) -> Result:
        demand("checker_finish", self._handle)
        texts = (text(call("checker_unfinished", self._handle, i)) for i in itertools.count())
        return Result(
            status=Status(call("checker_status", self._handle)),
            findings=self.findings,
            unfinished=list(itertools.takewhile(bool, texts)),
            exercised=self.exercised,
            report=text(call("checker_report", self._handle)),
        )
