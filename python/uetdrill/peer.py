"""The model as one end of the link."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass

from uetdrill._library import Bytes, Handle, Value, call, demand, sized, text, words
from uetdrill.frames import MAX_FRAME, End, Setup

_NEVER = (1 << 64) - 1


@dataclass(frozen=True)
class Completion:
    id: int
    kind: str
    """operation, receive or remote_write."""
    failed: bool
    return_code: str
    length: int
    hd: bool
    header_data: int
    tag: int


class Peer(Handle):
    """A peer for the device, or at `End.DEVICE` a reference in its place.

    `behaviour` names a legal variant or a fault, as `uetdrill list` shows them.
    """

    def __init__(
        self, setup: Setup, end: End = End.TESTER, *, behaviour: str = "", seed: int = 1
    ) -> None:
        super().__init__(demand("peer_new", setup._handle, end, behaviour, seed), "peer_free")
        self._frame = ctypes.create_string_buffer(MAX_FRAME)

    def receive(self, now: int, frame: Bytes) -> None:
        demand("peer_receive", self._handle, now, *sized(frame))

    def next(self, now: int) -> bytes | None:
        """Its next frame, if it has one now."""
        length = ctypes.c_uint32()
        demand("peer_next", self._handle, now, self._frame, MAX_FRAME, length)
        return ctypes.string_at(self._frame, length.value) or None

    @property
    def deadline(self) -> int | None:
        """When `next` is next worth calling, unless a frame or a request comes first."""
        deadline: int = call("peer_deadline", self._handle)
        return None if deadline == _NEVER else deadline

    def request(self, now: int, verb: str, **keys: Value) -> dict[str, str]:
        """A request of the agent protocol, such as `start`. Gives the keys of its answer."""
        answer = ctypes.c_char_p()
        demand("peer_request", self._handle, now, f"{verb} {words(keys)}", answer)
        return dict(word.split("=", 1) for word in text(answer.value).split())

    def poll(self, now: int) -> Completion | None:
        """The next completion that is not of its stimulus."""
        said = self.request(now, "poll")
        if "id" not in said:
            return None
        return Completion(
            id=int(said["id"]),
            kind=said.get("kind", "operation"),
            failed="failed" in said,
            return_code=said.get("return_code", "rc_null"),
            length=int(said.get("length", "0")),
            hd="hd" in said,
            header_data=int(said.get("header_data", "0"), 0),
            tag=int(said.get("tag", "0"), 0),
        )

    def stimulate(self, **recipe: Value) -> None:
        """Has it send seeded messages over a bad link: `messages=100, reorder=8, loss=0.02`."""
        demand("peer_stimulate", self._handle, words(recipe))

    @property
    def pending(self) -> int:
        """Messages of its stimulus that have not ended."""
        return int(call("peer_pending", self._handle))

    @property
    def failed(self) -> int:
        """Those that ended in an error."""
        return int(call("peer_failed", self._handle))
