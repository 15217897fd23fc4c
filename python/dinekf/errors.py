"""Exceptions that name their cause. A call that raises one has changed nothing."""

from collections.abc import Callable
from typing import Any

from dinekf._native import ffi, text_of
from dinekf.codes import Status


class DinekfError(Exception):
    """The base of all. `status` is the C library's code, where one of its calls failed."""

    status: Status | None = None


class InputError(DinekfError, ValueError):
    """An argument, a recording or a log cannot be used."""


class StampError(InputError):
    """A stamp is too old to use, or too far ahead."""


class UnknownIdError(InputError):
    """No anchor, tag, robot or peer has that id."""


class SettingError(InputError):
    """A setting is unknown, out of its bounds, or fixed while the filter runs."""


class PacketError(InputError):
    """A peer's packet is damaged, repeated, stale or our own."""


class WeightsError(InputError):
    """A weights file is unreadable or does not fit the network."""


class CapacityError(DinekfError):
    """The handle has no room left."""


class NotReadyError(DinekfError):
    """There is no estimate yet."""


class DinekfWarning(UserWarning):
    """Work went on, but some input was skipped, refused or did not fit."""


_CLASSES: dict[Status, type[DinekfError]] = {
    Status.NO_MEMORY: CapacityError,
    Status.CAPACITY_EXCEEDED: CapacityError,
    Status.UNKNOWN_ID: UnknownIdError,
    Status.TOO_OLD: StampError,
    Status.TOO_NEW: StampError,
    Status.NOT_READY: NotReadyError,
    Status.BAD_PACKET: PacketError,
    Status.UNSUPPORTED_FORMAT: PacketError,
    Status.DUPLICATE_PACKET: PacketError,
    Status.OWN_PACKET: PacketError,
    Status.STALE_PEER: PacketError,
}


def error_of(code: int, context: str, kind: type[DinekfError] | None = None) -> DinekfError:
    status = Status(code)
    error = (kind or _CLASSES.get(status, InputError))(f"{context}: {status.message}")
    error.status = status
    return error


def attempt(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function of the support library, and raises the failure that it reports."""
    why = ffi.new("failure *")
    result = function(*arguments, why)
    if not result:
        raise InputError(text_of(why.message))
    return result
