"""Hashes that saved files hold. Unlike the cache's keys, they may never change."""

import hashlib
import json


def lasting_key(value: object) -> str:
    """Of plain data, by its compact JSON with sorted keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]
