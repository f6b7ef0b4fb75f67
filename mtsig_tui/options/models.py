"""The options for running trained metrics and for reaching the LLM judge."""

import os
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import FilePath, Switch, Text, Whole


class ModelOptions(Group):
    python: Path | None = option(
        None,
        FilePath("PATH"),
        Topic.MODELS,
        "The Python program that runs trained metrics such as COMET, if they are installed in "
        "another environment.",
        usually="MTSIG_PYTHON, or mtsig's own",
    )
    device: str | None = option(
        None,
        Text(),
        Topic.MODELS,
        "The device that runs trained metrics: cpu, cuda, cuda:1 or mps.",
        usually="a GPU if there is one",
        is_harmless=True,
    )
    batch_size: int = option(
        16,
        Whole(1, 1024),
        Topic.MODELS,
        "The number of segments that a trained metric scores at once.",
        is_harmless=True,
    )
    llm_url: str | None = option(
        None,
        Text("URL"),
        Topic.MODELS,
        "The address of the server that runs the LLM judge. It must speak OpenAI's protocol.",
        usually="OPENAI_BASE_URL",
    )
    llm_id: str | None = option(
        None,
        Text(),
        Topic.MODELS,
        "A name for the LLM judge, under which its scores are saved. With it, saved scores are "
        "reused even if the server's address changes.",
    )
    llm_reference: bool = option(
        False,
        Switch(),
        Topic.MODELS,
        "Show the LLM judge the reference, as well as the source and the output.",
    )
    llm_prompt: Path | None = option(
        None,
        FilePath(),
        Topic.MODELS,
        "A file with your own instructions for the LLM judge. It may be a template with {source} "
        "and {output}.",
    )
    llm_concurrency: int = option(
        8,
        Whole(1, 1024),
        Topic.MODELS,
        "The number of requests that are sent to the LLM judge at the same time.",
        is_harmless=True,
    )
    source_lang: str | None = option(
        None,
        Text(),
        Topic.SCORING,
        "The source language, as a name or an ISO code. The LLM judge is told it.",
        is_harmless=True,
    )
    yes: bool = option(
        False,
        Switch(),
        Topic.MODELS,
        f"Allow more than {limits.MAX_UNASKED_REQUESTS:,} requests to the LLM judge.",
    )
    cache: bool = option(
        True,
        Switch(),
        Topic.SCORING,
        "Compute every score afresh, and save none for later runs.",
        flag="no-cache",
        is_harmless=True,
    )

    @property
    def interpreter(self) -> str:
        """The Python program that runs trained metrics, or "" if mtsig's own Python does."""
        if self.python is None:
            return os.environ.get("MTSIG_PYTHON", "")
        # `Path` drops a leading `./`, and the system would then search PATH for the bare name.
        return str(self.python.absolute() if self.python.exists() else self.python)
