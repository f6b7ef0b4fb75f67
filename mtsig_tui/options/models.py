"""How models are run, and where the LLM is."""

import os
from pathlib import Path

from mtsig_tui import limits
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import File, Switch, Text, Whole


class ModelOptions(Group):
    python: Path | None = option(
        None,
        File("PATH"),
        Topic.MODELS,
        "The Python that runs trained metrics.",
        usually="MTSIG_PYTHON, or mtsig's own",
    )
    device: str | None = option(
        None,
        Text(),
        Topic.MODELS,
        "For trained metrics: cpu, cuda, cuda:1 or mps.",
        usually="a GPU if there is one",
        is_harmless=True,
    )
    batch_size: int = option(
        16, Whole(1, 1024), Topic.MODELS, "Texts that a model reads at once.", is_harmless=True
    )
    llm_url: str | None = option(
        None,
        Text("URL"),
        Topic.MODELS,
        "The LLM's server, which speaks OpenAI's protocol.",
        usually="OPENAI_BASE_URL",
    )
    llm_id: str | None = option(
        None,
        Text(),
        Topic.MODELS,
        "A name under which the judge's scores are kept, whichever URL serves it.",
    )
    llm_reference: bool = option(False, Switch(), Topic.MODELS, "Show the LLM the reference too.")
    llm_prompt: Path | None = option(
        None,
        File(),
        Topic.MODELS,
        "Your own instructions for the LLM, or a template with {source} and {output}.",
    )
    llm_concurrency: int = option(
        8, Whole(1, 1024), Topic.MODELS, "Requests at once.", is_harmless=True
    )
    source_lang: str | None = option(
        None, Text(), Topic.SCORING, "A name or ISO code, for the LLM.", is_harmless=True
    )
    yes: bool = option(
        False, Switch(), Topic.MODELS, f"Allow over {limits.MAX_UNASKED_REQUESTS:,} requests."
    )
    cache: bool = option(
        True,
        Switch(),
        Topic.SCORING,
        "Use neither the cache nor the score store.",
        flag="no-cache",
        is_harmless=True,
    )

    @property
    def interpreter(self) -> str:
        """Or "", for mtsig's own."""
        if self.python is None:
            return os.environ.get("MTSIG_PYTHON", "")
        # A path drops its `./`, without which the system would search its PATH for the name.
        return str(self.python.absolute() if self.python.exists() else self.python)
