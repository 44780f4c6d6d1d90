"""What each cause means, and what to do about it."""

_ADVICE = {
    ("missing", "target_gap"): "Rerun the target's gap: the row may be there, unread.",
    ("missing", "unmapped"): "Map the value, then deliver the row.",
    ("missing", "delivery_failed"): "Fix what the target refused, then deliver the row again.",
    ("missing", "unknown"): "Recheck it. If it is still missing, deliver it or enter it in the target.",
    ("extra", "source_gap"): "Rerun the source's gap: the row may be there, unread.",
    ("extra", "unknown"): "Find who entered it. Void it in the target and recheck, or accept it.",
    ("duplicate", "replayed"): "Void the surplus copies (see the keep-or-void list), then recheck.",
    (
        "duplicate",
        "conflicting",
    ): "The copies differ. Keep the one that agrees with the source, void the rest, recheck.",
    ("mismatch", "value"): "Correct the target and recheck, or accept the difference.",
    ("mismatch", "unmapped"): "Map the value.",
    ("mismatch", "stale"): "The source changed after it was written. Update the target, then recheck.",
    ("mismatch", "timezone"): "Check each connection's timezone, and the zone in which the writer sends times.",
    ("duplicate", ""): "Void the respelled copy, and fix the writer that altered the key. Then recheck.",
    ("altered_key", ""): "Fix the writer so that it passes the key through unchanged, then correct the target's key.",
    ("deleted", ""): "Void or disable it in the target, then recheck.",
    ("no_key", ""): "Give the row its key, or leave such rows out with `where`.",
}


def next_step(kind: str, cause: str) -> str:
    return _ADVICE.get((kind, cause)) or _ADVICE[kind, ""]
