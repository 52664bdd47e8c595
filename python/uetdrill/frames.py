"""The description of a device, and frames as that device carries them."""

from __future__ import annotations

import ctypes
import enum
import os
from collections.abc import Mapping
from dataclasses import dataclass

from uetdrill._library import Bytes, Handle, Value, demand, sized, spell, text, words

MAX_FRAME = 9216
PROFILE_REGION = 0xF0000001
"""The id of the memory that a profile declares under [region]."""


class End(enum.IntEnum):
    """The two ends of the link."""

    DEVICE = 0
    TESTER = 1


@dataclass(frozen=True)
class Packet:
    """A decoded frame. `packet["pds.psn"]` is a field that holds a number."""

    status: str
    """decoded, not_uet, sealed, cut or malformed."""
    problem: str
    """Where and why, if it is cut or malformed."""
    summary: str
    crc_state: str
    """good, bad, swapped or unchecked."""
    fields: dict[str, int | str]
    """In wire order. Addresses are text."""
    payload: bytes

    def __getitem__(self, name: str) -> int:
        value = self.fields[name]
        if isinstance(value, str):
            raise TypeError(f"{name} is an address; see Packet.fields")
        return value

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def __str__(self) -> str:
        return self.summary


def _field(value: str) -> int | str:
    return value if ":" in value or "." in value else int(value, 0)


class Setup(Handle):
    """Describes the device: a profile, if there is one, and then keys such as `pds.rto`."""

    def __init__(
        self,
        profile: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Value] | None = None,
    ) -> None:
        super().__init__(demand("setup_new", os.fspath(profile or "")), "setup_free")
        for key, value in (settings or {}).items():
            self.set(key, value)

    def set(self, key: str, value: Value) -> None:
        demand("setup_set", self._handle, key, spell(value))

    def decode(self, frame: Bytes) -> Packet:
        """Takes any bytes: the status says how far they are UET."""
        lines = text(demand("setup_decode", self._handle, *sized(frame))).splitlines()
        said = dict(line.split("=", 1) for line in lines)
        return Packet(
            status=said.pop("status"),
            problem=said.pop("problem", ""),
            summary=said.pop("summary"),
            crc_state=said.pop("crc_state"),
            payload=bytes.fromhex(said.pop("payload")),
            fields={name: _field(value) for name, value in said.items()},
        )

    def build(
        self, fields: Mapping[str, Value], payload: Bytes = b"", sender: End = End.TESTER
    ) -> bytes:
        """A frame with any values. Lengths, checksums and the CRC are computed unless given."""
        frame = ctypes.create_string_buffer(MAX_FRAME)
        length = demand(
            "setup_build", self._handle, sender, words(fields), *sized(payload), frame, MAX_FRAME
        )
        return frame.raw[:length]
