"""A script that answers each JSON line `[output, references]` with TER's `[edits, length]`."""

import json
import sys

from sacrebleu import TER


def serve(asian: bool) -> None:
    metric = TER(normalized=asian, asian_support=asian)
    for line in sys.stdin:
        score = metric.sentence_score(*json.loads(line))
        print(json.dumps([score.num_edits, score.ref_length]), flush=True)


if __name__ == "__main__":
    serve("--asian" in sys.argv)
