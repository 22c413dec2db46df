"""Choosing a sound card, for the speaker and the microphone alike."""

import sys
from typing import Any, Literal

# Windows mixes all programs' sound in steps of about this length, and its WASAPI leaves that delay out of its times.
WASAPI_UNCERTAINTY_MS = 10


def choose_device(sounddevice: Any, name: str | None, direction: Literal["input", "output"]) -> tuple[Any, Any]:
    """Return the device to open, and any extra settings for its stream. With no name, it is the system's default.

    On Windows each card is listed under several interfaces. The default interface knows its delay only roughly, so
    WASAPI is chosen.
    """
    wasapi = [api for api in sounddevice.query_hostapis() if "WASAPI" in api["name"] and api["devices"]]
    if sys.platform != "win32" or not wasapi:
        return name, None
    device = f"{name} WASAPI" if name else wasapi[0][f"default_{direction}_device"]
    return device, sounddevice.WasapiSettings(auto_convert=True)


def describe_device(sounddevice: Any, device_info: Any, latency_s: float) -> dict[str, Any]:
    """Return what meta.json says of an open device."""
    api_name = sounddevice.query_hostapis(device_info["hostapi"])["name"]
    facts = {"device": device_info["name"], "api": api_name, "latency_ms": round(1000 * latency_s, 1)}
    if "WASAPI" in api_name:
        facts["uncertainty_ms"] = WASAPI_UNCERTAINTY_MS
    return facts
