"""What exports call the balances at their ends. Polars reads these patterns too, so they can't look around."""

PAGE_OPENING = r"承前页|(?i:(?:balance )?brought forward)"
PAGE_CLOSING = r"过次页|(?i:(?:balance )?carried forward)"
OPENING = (
    r"上[期月](?:期?末)?余额|(?:本期|本月|本)?[期月]初余额|上[期月年]结转"
    rf"|(?i:(?:opening|beginning|starting|previous) balance)|{PAGE_OPENING}"
)
CLOSING = rf"(?:本期|本月|本)?[期月]末余额|本期余额|结转下[期月年]|(?i:(?:closing|ending) balance)|{PAGE_CLOSING}"
_OF_THE_YEAR = r"[本上]?年期?[初末]余额"  # which a file of one month neither starts from nor ends at
BALANCE = f"{_OF_THE_YEAR}|{OPENING}|{CLOSING}"
