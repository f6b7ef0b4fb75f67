"""The names of the metrics that other parts of the program refer to."""

CHRF = "corpus_chrf"
EXACT_MATCH = "exact_match_rate"
BLEU = "corpus_bleu"
CHRF_PLAIN = "corpus_chrf_plain"
TER = "corpus_ter"
