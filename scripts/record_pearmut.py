"""Record the logs in tests/inputs/pearmut from Pearmut's own server, run in this process.

The raters are simulated and the sentences are model-written. With Python 3.12:

    pip install pearmut==1.1.6 httpx
    PYTHONHASHSEED=0 python scripts/record_pearmut.py

expected.json holds the scores that should count, as campaign > system > segment > rater. They
are noted as they are given, and never read back from a log.
"""

import json
import os
import random
import shutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fastapi.testclient import TestClient

FOLDER = Path(__file__).parents[1] / "tests/inputs/pearmut"
TOKEN = "recording"
RATERS = ["rater1", "rater2", "rater3"]
QUALITY = {"alder": 80, "birch": 70, "cedar": 60, "dogwood": 50}
SENTENCES = [
    ("Die Fähre legt um neun ab.", "The ferry leaves at nine."),
    ("Vielen Dank.", "Thank you very much."),
    ("Der Bäcker hat heute zu.", "The bakery is shut today."),
    ("Wir kaufen morgen Brot.", "We will buy bread tomorrow."),
    ("Im Keller steht Wasser.", "There is water in the cellar."),
    ("Die Pumpe ist kaputt.", "The pump is broken."),
    ("Hier ist Ihr Schlüssel.", "Here is your key."),
    ("Vielen Dank.", "Many thanks to you."),  # The first document has this source too.
    ("Der Zug hält hier nicht.", "The train does not stop here."),
    ("Nehmen Sie den Bus.", "Take the bus instead."),
]
FORM = [{"text": "Years of German?", "form": "number"}, {"text": "Remarks?", "form": "string"}]


def segment(source, translation, **more):
    words = translation.split()
    outputs = {name: " ".join(words[n:] + words[:n]) for n, name in enumerate(QUALITY)}
    return {"src": source, "tgt": outputs, **more}


def documents(ids):
    segments = [
        segment(*pair, **({"item_id": f"s{n}"} if ids else {})) for n, pair in enumerate(SENTENCES)
    ]
    return [segments[n : n + 2] for n in range(0, len(segments), 2)]


def check(systems=QUALITY, **more):
    rules = {name: {"score": [0, 100]} for name in systems}
    return [segment("Die Katze schläft.", "The dog is awake.", validation=rules, **more)]


class Campaign:
    def __init__(self, client, name, pages, **info):
        self.client, self.name, self.given, self.clock = client, name, {}, 0
        self.random = random.Random(name)
        practice = [segment("Das ist eine Übung.", "This is for practice.")]
        campaign = {
            "campaign_id": name,
            "token": TOKEN,
            "info": {"assignment": name, "protocol": "DA", "users": RATERS, "seed": 1, **info},
            "data": pages,
            "data_welcome": [FORM, practice],
            "data_goodbye": [FORM],
        }
        self.post("add-campaign", campaign_data=campaign, token_main=TOKEN)

    def post(self, path, **body):
        return self.client.post(path, json={"campaign_id": self.name, **body}).raise_for_status()

    def rate(self, rater, item_i=None):
        """Answer the next page, or go to the one named. False when none is left."""
        path = "get-next-item" if item_i is None else "get-i-item"
        page = self.post(path, user_id=rater, item_i=item_i).json()
        if page["status"] == "goodbye":
            return False
        items = page["payload"]
        answers = [7, "None."] if items == FORM else [self.judge(rater, item) for item in items]
        self.clock += 30
        actions = [{"time": self.clock, "action": "submit"}]
        payload = {"annotation": answers, "actions": actions, "item": items}
        self.post("log-response", user_id=rater, item_i=page["info"]["item_i"], payload=payload)
        return True

    def judge(self, rater, item):
        """What the browser sends for one segment. This rater skips whatever may be skipped."""
        ratings = {}
        for system, output in item["tgt"].items():
            score = (
                None if item.get("skippable") else QUALITY[system] + self.random.randint(-20, 20)
            )
            ratings[system] = {"score": score, "error_spans": [], "textfield": None}
            for n, pair in enumerate(SENTENCES):
                if (item["src"], output) == (pair[0], segment(*pair)["tgt"][system]):
                    self.given[system, f"s{n}", rater] = score
        return ratings

    def work(self, raters=RATERS, pages=99):
        """The raters take turns, for so many pages each or until they are done."""
        for _ in range(pages):
            raters = [rater for rater in raters if self.rate(rater)]

    def reset(self, rater):
        self.post("reset-campaign", user_id=rater, token=TOKEN)
        self.given = {key: score for key, score in self.given.items() if key[2] != rater}

    def expected(self):
        scores = {}
        for (system, segment_id, rater), score in sorted(self.given.items()):
            scores.setdefault(system, {}).setdefault(segment_id, {})[rater] = score
        return scores


def dynamic(client):
    """Two systems at a time, so a page comes back with others. The check names one system."""
    pages = [check(["dogwood"], item_id="check"), *documents(ids=True)]
    campaign = Campaign(client, "dynamic", pages, dynamic_models=2, dynamic_coldstart=2)
    campaign.work(pages=4)
    campaign.reset("rater3")
    campaign.work(RATERS[:2], pages=3)
    campaign.work(RATERS[:1])
    for item_i in (1, 2, 3):
        campaign.rate("rater1", item_i)
    campaign.work(RATERS[1:2])
    return campaign


def task_based(client):
    """No ids, and each rater has an order of their own, so a page's number says nothing."""
    tutorial = check(skippable=True)
    pages = [*documents(ids=False), check(), FORM]
    tasks = [[tutorial, *pages[n:], *pages[:n]] for n in range(len(RATERS))]
    campaign = Campaign(client, "task-based", tasks)
    campaign.work(pages=6)
    campaign.reset("rater3")
    campaign.work(RATERS[2:], pages=4)  # Stops short of what was rated before the reset.
    campaign.work(RATERS[:2])
    campaign.rate("rater1", 2)
    return campaign


def single_stream(client):
    """One pool of pages. At the end, one rater opens another's page and rates it too."""
    campaign = Campaign(client, "single-stream", [*documents(ids=True), check(), FORM])
    campaign.work(pages=4)
    campaign.reset("rater2")
    campaign.work()
    other = next(rater for rater in RATERS if ("alder", "s0", rater) not in campaign.given)
    campaign.rate(other, 0)
    return campaign


def record(root):
    os.environ.update(PEARMUT_ROOT=str(root), PEARMUT_TOKEN_MAIN=TOKEN)  # Read on import.
    import_module("pearmut.cli")  # Makes the folders that the server needs.
    client = TestClient(import_module("pearmut.app").app)
    random.seed(1)
    np.random.seed(1)
    campaigns = {
        campaign.name: campaign
        for campaign in (dynamic(client), task_based(client), single_stream(client))
    }
    FOLDER.mkdir(exist_ok=True)
    for name in campaigns:
        shutil.copy(root / f"data/annotations/{name}.jsonl", FOLDER)
    download = client.get("download-annotations", params={"campaign_id": list(campaigns)})
    (FOLDER / "annotations.json").write_bytes(download.raise_for_status().content)
    expected = {name: campaign.expected() for name, campaign in campaigns.items()}
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    if os.environ.get("PYTHONHASHSEED") != "0":
        raise SystemExit("Set PYTHONHASHSEED=0: the server draws systems from a set.")
    with TemporaryDirectory() as scratch:
        record(Path(scratch))
