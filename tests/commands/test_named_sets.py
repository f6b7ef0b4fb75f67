"""Test sets that `-t` names, which come from sacreBLEU."""

import shutil
from pathlib import Path

import pytest
from sacrebleu import dataset as sacre

from mtsig_tui.io import named_sets
from support.builders import write_lines
from support.tables import (
    TABLE,
    lines_of,
    references,
    write_sets,
)


@pytest.fixture
def toy_set(monkeypatch):
    """A test set in WMT's XML, which sacreBLEU downloads from a folder."""
    write_sets(sizes={"en-de": 30})
    documents = "".join(
        f'<doc id="d{doc}" origlang="en" domain="{"news" if doc < 5 else "chat"}">'
        + "".join(
            f"<{tag} {attributes}><p>"
            + "".join(f'<seg id="{n + 1}">{texts[3 * doc + n]}</seg>' for n in range(3))
            + f"</p></{tag}>"
            for tag, attributes, texts in (
                ("src", 'lang="en"', references("source", 30)),
                ("ref", 'lang="de" translator="A"', references("other", 30)),
                ("ref", 'lang="de" translator="B"', lines_of("refs/en-de.txt")),
            )
        )
        + "</doc>"
        for doc in range(10)
    )
    write_lines("server/toy/en-de.xml", [f"<dataset>{documents}</dataset>"])
    url = Path(shutil.make_archive("toy", "gztar", "server")).absolute().as_uri()
    monkeypatch.setattr("sacrebleu.dataset.base.SACREBLEU_DIR", str(Path("sacre").absolute()))
    monkeypatch.setattr("sacrebleu.utils.SACREBLEU_DIR", str(Path("sacre").absolute()))
    toy = sacre.WMTXMLDataset("toy", [url], langpairs={"en-de": ["toy/en-de.xml"]}, refs=["B"])
    monkeypatch.setitem(sacre.DATASETS, "toy", toy)
    monkeypatch.setattr(named_sets, "user_cache_path", lambda _: Path("cache").absolute())
    named_sets._files_of.cache_clear()


@pytest.mark.usefixtures("toy_set")
def test_a_named_set_brings_its_references_documents_and_domains(cli):
    pair = "out/base/en-de.txt", "out/good/en-de.txt"
    assert "Downloading toy en-de" in cli(*pair, "-t", "toy", "-l", "en-de").err
    found = cli.json(*pair, "-t", "toy", "-l", "en-de", "--by", "domain")
    assert found["scores"] == cli.json(*pair, "--ref", "refs/en-de.txt")["scores"]
    assert (found["n_documents"], list(found["slices"]["domain"])) == (10, ["chat", "news"])
    table = cli("table", TABLE[1], "-t", "toy")
    assert (table.code, "Downloading" in table.err) == (0, False)
    assert "Average" not in table.out
    assert "from: en-de" in cli.error("significance", *pair, "-t", "toy", "-l", "en-fr")
    assert "did you mean 'wmt22'" in cli.error("significance", *pair, "-t", "wmt222")


@pytest.mark.usefixtures("toy_set")
def test_a_failed_download_says_what_to_do(cli):
    Path("toy.tar.gz").unlink()
    assert "run `sacrebleu -t toy -l en-de" in cli.error("table", TABLE[1], "-t", "toy")


@pytest.mark.usefixtures("toy_set")
def test_several_named_sets_are_joined_and_several_pairs_refused(cli, monkeypatch):
    toy = sacre.DATASETS["toy"]
    pairs = {"en-de": ["toy/en-de.xml"], "en-at": ["toy/en-de.xml"]}
    again = sacre.WMTXMLDataset("again", toy.data, langpairs=pairs, refs=["B"])
    monkeypatch.setitem(sacre.DATASETS, "again", again)
    twice = [write_lines(f"{n}.txt", 2 * lines_of(f"out/{n}/en-de.txt")) for n in ("base", "good")]
    found = cli.json(*twice, "-t", "toy,again", "-l", "en-de")
    assert (found["n_entries"], found["n_documents"]) == (60, 20)
    assert "en-de, en-at" in cli.error("significance", *twice, "-t", "again", "-l", "en-de,en-at")


@pytest.mark.usefixtures("toy_set")
def test_a_named_set_needs_no_cache(cli):
    write_lines("cache", ["A file stands where the folder would be."])
    assert cli.json("table", TABLE[1], "-t", "toy")["test_sets"]["en-de"]["n_documents"] == 10


@pytest.mark.usefixtures("toy_set")
def test_a_broken_download_is_named(cli):
    archive = Path("toy.tar.gz").read_bytes()
    Path("toy.tar.gz").write_bytes(archive[:50])
    problem = cli.error("table", TABLE[1], "-t", "toy")
    Path("toy.tar.gz").write_bytes(archive)
    for name in problem.partition("delete ")[2].partition(" and try")[0].split(", "):
        Path(name).unlink()
    assert cli("table", TABLE[1], "-t", "toy").code == 0
