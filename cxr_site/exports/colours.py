"""The desk's palette, for files that cannot read its stylesheet."""

INK = "#1b2733"
QUIET = "#566372"
LINE = "#dce1e7"
GROUND = "#f5f6f8"
NAVY = "#16324a"
# The colour of the words, and of what is behind them.
TONES = {
    "good": ("#17623b", "#e4f3ea"),
    "bad": ("#a3221b", "#fceae8"),
    "warn": ("#7a4b00", "#fdf1d7"),
    "busy": ("#1b5490", "#e6effa"),
}
