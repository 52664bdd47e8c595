"""Loads libuetdrill, declares its functions, and turns its errors into exceptions."""

from __future__ import annotations

import ctypes
import operator
import os
import weakref
from collections.abc import Mapping
from ctypes import POINTER, c_bool, c_char_p, c_int, c_uint8, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, TypeVar, Union

Value = Union[int, float, str, bytes]
Bytes = Union[bytes, bytearray, memoryview]

_ERROR_SIZE = 512
_TEXT_OUT = POINTER(c_char_p)
_COUNT_OUT = POINTER(c_uint64)
_HANDLE = c_void_p
_ERROR = c_char_p

# Name without uetd_: the result, and then the arguments.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "setup_new": (_HANDLE, c_char_p, _ERROR),
    "setup_free": (None, _HANDLE),
    "setup_set": (c_bool, _HANDLE, c_char_p, c_char_p, _ERROR),
    "setup_decode": (c_char_p, _HANDLE, c_char_p, c_uint32, _ERROR),
    "setup_build": (
        *(c_uint32, _HANDLE, c_int, c_char_p),
        *(c_char_p, c_uint32, c_char_p, c_uint32, _ERROR),
    ),
    "checker_open": (_HANDLE, _HANDLE, c_uint32, c_char_p, _ERROR),
    "checker_free": (None, _HANDLE),
    "checker_see": (c_bool, _HANDLE, c_int, c_uint64, c_char_p, c_uint32, _ERROR),
    "checker_post": (c_bool, _HANDLE, c_uint64, c_char_p, _ERROR),
    "checker_fill": (c_bool, _HANDLE, c_uint32, c_uint64, c_char_p, c_uint32, _ERROR),
    "checker_store": (c_bool, _HANDLE, c_uint32, c_uint64, c_char_p, c_uint32, _ERROR),
    "checker_complete": (c_bool, _HANDLE, c_uint64, c_char_p, _ERROR),
    "checker_word": (c_bool, _HANDLE, c_int, c_uint64, c_uint8, c_uint64, _ERROR),
    "checker_trace": (c_bool, _HANDLE, c_char_p, _ERROR),
    "checker_settle": (c_bool, _HANDLE, c_uint64, _ERROR),
    "checker_finish": (c_bool, _HANDLE, _ERROR),
    "checker_finding_parts": (
        *(c_bool, _HANDLE, c_uint32),
        *(_TEXT_OUT, POINTER(c_bool), _COUNT_OUT, _TEXT_OUT),
    ),
    "checker_exercised": (c_bool, _HANDLE, c_uint32, _TEXT_OUT, _COUNT_OUT, _COUNT_OUT),
    "checker_unfinished": (c_char_p, _HANDLE, c_uint32),
    "checker_report": (c_char_p, _HANDLE),
    "checker_status": (c_int, _HANDLE),
    "peer_new": (_HANDLE, _HANDLE, c_int, c_char_p, c_uint64, _ERROR),
    "peer_free": (None, _HANDLE),
    "peer_receive": (c_bool, _HANDLE, c_uint64, c_char_p, c_uint32, _ERROR),
    "peer_next": (c_bool, _HANDLE, c_uint64, c_char_p, c_uint32, POINTER(c_uint32), _ERROR),
    "peer_deadline": (c_uint64, _HANDLE),
    "peer_request": (c_bool, _HANDLE, c_uint64, c_char_p, _TEXT_OUT, _ERROR),
    "peer_stimulate": (c_bool, _HANDLE, c_char_p, _ERROR),
    "peer_pending": (c_uint64, _HANDLE),
    "peer_failed": (c_uint64, _HANDLE),
}


class Error(Exception):
    """The library refused a call. The text says why."""


def _load() -> dict[str, Any]:
    own = Path(__file__).with_name("libuetdrill.so")
    path = os.environ.get("UETDRILL_LIBRARY") or (str(own) if own.exists() else "libuetdrill.so.0")
    try:
        library = ctypes.CDLL(path)
        functions = {name: library["uetd_" + name] for name in _FUNCTIONS}
    except (OSError, AttributeError) as problem:
        raise ImportError(
            f"uetdrill needs its C library, of the same version: {problem}. "
            "Install the package with pip, or set UETDRILL_LIBRARY."
        ) from problem
    for name, (result, *arguments) in _FUNCTIONS.items():
        functions[name].restype = result
        functions[name].argtypes = arguments
    return functions


_functions = _load()


def _convert(argument: object, kind: Any) -> object:
    """ctypes would cut a number to its width, and C a string at a NUL, both in silence."""
    if kind in (c_uint8, c_uint32, c_uint64, c_int):
        number = operator.index(argument)  # type: ignore[arg-type]
        bits = 8 * ctypes.sizeof(kind)
        if not 0 <= number < 1 << bits:
            raise Error(f"{number} is not from 0 to 2**{bits} - 1")
        return number
    if isinstance(argument, str):
        if "\0" in argument:
            raise Error(f"{argument!r} holds a NUL")
        return os.fsencode(argument)
    return argument


def call(name: str, *arguments: object) -> Any:
    kinds = _FUNCTIONS[name][1:]
    return _functions[name](*map(_convert, arguments, kinds))


def demand(name: str, *arguments: object) -> Any:
    """Calls a function that takes an error buffer last."""
    error = ctypes.create_string_buffer(_ERROR_SIZE)
    result = call(name, *arguments, error)
    if not result:
        raise Error(text(error.value))
    return result


def text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def sized(data: Bytes) -> tuple[bytes, int]:
    """The two arguments that stand for an array of bytes."""
    raw = bytes(memoryview(data))
    return raw, len(raw)


def spell(value: Value) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, int):
        return hex(value) if value >> 64 > 0 else str(int(value))
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float):
        return f"{value:.9f}"
    return str(value)


def words(keys: Mapping[str, Value]) -> str:
    spelt = [f"{key}={spell(value)}" for key, value in keys.items()]
    for word in spelt:
        if len(word.split()) != 1:
            raise Error(f"{word!r} holds white space")
    return " ".join(spelt)


_Self = TypeVar("_Self", bound="Handle")


class Handle:
    """Owns one of the library's handles until `close`, the end of a `with`, or its collection."""

    def __init__(self, pointer: int, free: str) -> None:
        self._pointer = pointer
        self._free = weakref.finalize(self, _functions[free], pointer)

    @property
    def _handle(self) -> int:
        if not self._free.alive:
            raise Error(f"the {type(self).__name__} is closed")
        return self._pointer

    def close(self) -> None:
        self._free()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied")
