"""Each key has one meaning, and the key bar, the help and the palette follow from that table."""

import ast
import os
import re
from collections import Counter
from pathlib import Path

import pytest

import mtsig_tui.tui
from mtsig_tui.messages import Option
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.tui import keys, text
from support.app_user import running

SOURCES = [
    ast.parse(path.read_text("utf-8")) for path in Path(mtsig_tui.tui.__file__).parent.rglob("*.py")
]
NODES = [node for source in SOURCES for node in ast.walk(source)]
# What is opened, its references, and the keys that lead on to the screen.
SCREENS = {
    "pair": (["base.txt", "ours.txt"], "ref.txt", []),
    "slices": (["base.txt", "ours.txt"], "ref.txt", ["2"]),
    "entries": (["base.txt", "ours.txt"], "ref.txt", ["3"]),
    "one run": (["base.txt"], "ref.txt", []),
    "ranking": (["base.txt", "ours.txt", "tiny.txt"], "ref.txt", []),
    "curve": (["steps/ours/{step}.txt"], "ref.txt", []),
    "table": (["sets/out/{system}/{set}.txt"], "sets/refs/{set}.txt", []),
}


@pytest.fixture
def demo(cli):
    cli("--demo", "demo")
    os.chdir("demo")


def test_no_key_is_in_the_table_twice():
    named = Counter(key for action in keys.ACTIONS for key in action.keys.split(",") if key)
    assert max(named.values()) == 1


def test_the_screens_offer_the_tables_actions_and_bind_no_key_themselves():
    methods = {
        node.name for node in NODES if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    offered = {name.removeprefix("do_") for name in methods if name.startswith("do_")}
    assert offered == {action.name for action in keys.ACTIONS}
    assert {
        name for name in methods if name.startswith(("action_", "key_", "on_key", "on_event"))
    } == {
        "action_press",
        "key_hints",
        "key_item",
        "key_of",
    }
    assert sum(isinstance(n, ast.Name) and n.id == "BINDINGS" for n in NODES) == 1


def test_nothing_private_of_textuals_is_used():
    attributes = [node for node in NODES if isinstance(node, ast.Attribute)]
    ours = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    ours |= {
        node.name for node in NODES if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    ours |= {
        node.id for node in NODES if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    assert {node.attr for node in attributes if re.match("_[a-z]", node.attr)} - ours == set()


def test_no_option_is_worded_as_a_flag():
    assert [flag for flag in DECLARED if "--" in text.as_key(Option(flag, "x"))] == []
    assert (
        text.without_flags("Add --clean or --other.")
        == "Add “Clean stray tokens” (press s) or --other."
    )


async def test_the_list_of_runs_has_at_most_sixteen_keys(demo):
    async with running("sets/out", read=ReadOptions((Path("sets/refs/{set}.txt"),))) as user:
        names = {name for node in user.app.focused.ancestors_with_self for name in dir(node)}
    others = {action.name for action in keys.GROUPS[keys.MOVING]} | {"help", "quit"}
    offered = [
        a for a in keys.ACTIONS if a.keys and f"do_{a.name}" in names and a.name not in others
    ]
    assert 10 < len(offered) <= 16


@pytest.mark.parametrize("name", SCREENS)
async def test_every_result_keeps_export_and_back_on_its_key_bar_and_esc_goes_back(demo, name):
    paths, references, way = SCREENS[name]
    async with running(*paths, read=ReadOptions((Path(references),)), size=(80, 24)) as user:
        await user.press(*way)
        assert "e export  esc back" in user.lines[-1]
        await user.press("ctrl+p")
        offered = {each.label for each in user.app.screen._offered}
        everything = {
            a.purpose
            for a in keys.ACTIONS
            if a not in keys.GROUPS[keys.MOVING] and a.argument is None
        }
        assert everything <= offered
        await user.press("escape", *["escape"] * len(way), "escape")
        assert user.app.screen is user.app.screen_stack[0]
