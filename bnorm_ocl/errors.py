"""Errors shared by every layer."""

from collections.abc import Collection


class DeviceError(RuntimeError):
    """No device works, or the device cannot do what was asked."""


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"{name}: got {value!r}, expected one of {', '.join(map(repr, choices))}.")
