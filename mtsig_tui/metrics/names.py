"""The names of the metrics that other parts of the program refer to."""

CHRF = "corpus_chrf"
EXACT_MATCH = "exact_match_rate"
BLEU = "corpus_bleu"
CHRF_PLAIN = "corpus_chrf_plain"
TER = "corpus_ter"
FAULT_RATE = "fault_rate"
# The kinds of fault, in the order in which they are tried, with their titles.
FAULTS = {
    "blank": "Blank",
    "copied": "Copied source",
    "repeats": "Repetition",
    "wrong_language": "Wrong language",
    "too_short": "Too short",
    "too_long": "Too long",
}
