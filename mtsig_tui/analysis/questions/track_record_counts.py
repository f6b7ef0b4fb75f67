"""Written by `scripts/track_record.py`, from the ratings of WMT's annotators."""

# For each size of gap: the pairs of systems, and those on which people agreed.
COUNTS = {
    "corpus_chrf": [(559, 304), (326, 235), (468, 382), (430, 383), (227, 224)],
    "corpus_chrf_plain": [(554, 309), (320, 243), (470, 358), (429, 385), (237, 236)],
    "corpus_bleu": [(439, 244), (311, 199), (485, 359), (461, 394), (314, 306)],
}
