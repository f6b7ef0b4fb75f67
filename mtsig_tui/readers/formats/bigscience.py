"""The BigScience fork of lm-evaluation-harness: shuffled rows, with settings beside them."""

from collections import defaultdict

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, in_order, keyed, numbered_rows, run_of
from mtsig_tui.runs.model import JsonObject
from mtsig_tui.runs.values import as_id, as_label, as_references, as_text, member


def accepts(content: Content) -> bool:
    keys = content.first_row.keys()
    return {"pred", "target", "doc_id"} <= keys and not keys.isdisjoint(
        ("ctx", "fewshot_num", "prompt_name")
    )


def read(content: Content) -> RunsByKey:
    by_prompt = defaultdict(list)
    for prompt, segment in numbered_rows(content, _segment):
        by_prompt[prompt].append(segment)
    return keyed(
        {
            prompt: run_of(
                f"{content.stem} {prompt}" if len(by_prompt) > 1 else content.stem,
                in_order(segments),
            )
            for prompt, segments in by_prompt.items()
        }
    )


def _segment(row: JsonObject) -> tuple[str, Segment]:
    texts = member(row, "pred", as_text), member(row, "target", as_references)
    return member(row, "prompt_name", as_label), Segment(member(row, "doc_id", as_id), *texts)
