"""Short names for settings, by which a change in them is noticed."""

import hashlib

import msgspec


def digest(*settings: object) -> str:
    return hashlib.sha256(msgspec.json.encode(settings, enc_hook=str, order="sorted")).hexdigest()[:16]
