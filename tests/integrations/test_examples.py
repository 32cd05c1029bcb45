import runpy
import sys
from pathlib import Path

import pytest
from integrations.stored import transcripts, turns_of
from integrations.tool_upstream import ToolCall
from support import flat

from ipse import Soul

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["langgraph_agent.py", "pydantic_ai_agent.py"])
def test_example_streams_calls_its_tool_and_keeps_users_apart(name, model, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    for variable in ("OPENAI_API_BASE", "LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(sys, "argv", [name, "mock"])
    model.replies = [ToolCall("high_tide", {"port": "Falmouth"}), "At five past two.", "No idea."]

    runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    assert "At five past two.\nkim: Where do I live?\nNo idea.\n" in capsys.readouterr().out
    _, after_tool, kim, sam_again = model.requests
    assert all(r["stream"] and flat(r).count("You are Wren") == 1 for r in model.requests)
    assert "14:05" in after_tool["messages"][-1]["content"]
    assert "Falmouth" not in flat(kim)
    assert "Falmouth" in sam_again["messages"][-1]["content"]
    with Soul.open("wren") as soul:
        (turn,) = turns_of(soul, "sam")["sam-monday"]
        assert turn.reply_text == "At five past two."
        assert flat(turn.tool_calls).count("high_tide") == 1
        assert transcripts(soul, "kim") == [[("Where do I live?", "No idea.")]]


def test_the_wrapper_example_in_the_docs(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    page = (EXAMPLES.parent / "docs" / "integrations.md").read_text("utf-8")
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert "You are Wren" in model.requests[0]["messages"][0]["content"]
