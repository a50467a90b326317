"""Drives plumb through Python's Automation API. The argument names the function to run."""

import base64
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pulumi
from pulumi import automation as auto


@contextmanager
def raises(kind: type[Exception], text: str = "") -> Iterator[None]:
    try:
        yield
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def program() -> None:
    config = pulumi.Config()
    content = config.require("word")
    if content == "throw":
        raise ValueError("no such word")
    note = {"path": str(Path("note.txt").absolute()), "content": content}
    pulumi.CustomResource("host:index:File", "note", note)
    pulumi.export("word", content)
    pulumi.export("token", config.get_secret("token"))


def inline_stack() -> auto.Stack:
    stack = auto.create_or_select_stack("dev", project_name="inline", program=program)
    stack.set_config("word", auto.ConfigValue("hello"))
    return stack


def assert_whole(events: list[auto.EngineEvent]) -> None:
    assert events[0].prelude_event and events[-1].cancel_event, events
    assert [event.sequence for event in events] == list(range(len(events)))
    assert any(event.summary_event for event in events)


def lifecycle() -> None:
    stack = inline_stack()
    events: list[auto.EngineEvent] = []
    assert stack.preview(on_event=events.append).change_summary == {
        auto.OpType.CREATE: 2
    }
    assert_whole(events)
    assert not Path("note.txt").exists()

    events.clear()
    result = stack.up(message="first", on_event=events.append)
    assert_whole(events)
    done = [
        event.res_outputs_event.metadata for event in events if event.res_outputs_event
    ]
    assert any(
        step.urn.endswith("::note") and step.op == auto.OpType.CREATE for step in done
    )
    assert result.outputs["word"].value == Path("note.txt").read_text() == "hello"
    assert (result.summary.result, result.summary.message) == ("succeeded", "first")

    stack.set_config("word", auto.ConfigValue("throw"))
    with raises(auto.InlineSourceRuntimeError, "no such word"):
        stack.up()
    assert Path("note.txt").exists()

    assert stack.refresh().summary.kind == "refresh"
    assert stack.destroy().summary.resource_changes == {"delete": 2}
    assert not Path("note.txt").exists()
    assert [run.result for run in stack.history(page_size=2, page=2)] == [
        "failed",
        "succeeded",
    ]
    stack.workspace.remove_stack("dev")
    assert stack.workspace.list_stacks() == []


def management() -> None:
    stack = inline_stack()
    workspace = stack.workspace
    with raises(auto.StackAlreadyExistsError):
        workspace.create_stack("dev")
    with raises(auto.StackNotFoundError):
        workspace.select_stack("absent")

    stack.set_all_config({"token": auto.ConfigValue("-s3cret", secret=True)})
    stack.set_config("db.hosts[0]", auto.ConfigValue("-first"), path=True)
    assert stack.get_config("db.hosts[0]", path=True).value == "-first"
    stack.remove_config("db")
    config = {
        key: (entry.value, entry.secret)
        for key, entry in stack.get_all_config().items()
    }
    assert config == {
        "inline:word": ("hello", False),
        "inline:token": ("-s3cret", True),
    }

    stack.set_tag("team", "blue")
    assert stack.get_tag("team") == stack.list_tags()["team"] == "blue"
    stack.remove_tag("team")
    assert "team" not in stack.list_tags()

    def contend() -> None:
        with raises(auto.ConcurrentUpdateError):
            auto.Stack.select("dev", workspace).refresh()
        program()

    token = stack.up(program=contend).outputs["token"]
    assert (token.value, token.secret) == ("-s3cret", True)
    stack.remove_all_config(["word"])
    stack.refresh_config()
    assert stack.get_config("word").value == "hello"

    before = stack.export_stack()
    Path("found.txt").write_text("found")
    found: Any = {
        "type": "host:index:File",
        "name": "found",
        "id": str(Path("found.txt").absolute()),
    }
    imported = stack.import_resources(resources=[found], protect=False)
    assert "found.txt" in imported.generated_code
    assert "::found" in str(stack.export_stack().deployment)
    stack.import_stack(before)
    assert "::found" not in str(stack.export_stack().deployment)

    [listed] = workspace.list_stacks()
    assert listed.current and listed.last_update and listed.resource_count == 3, vars(
        listed
    )
    assert workspace.who_am_i().user
    assert workspace.list_plugins() == []
    with raises(auto.CommandError, "Pulumi Cloud"):
        stack.add_environments("shared")


def secrets() -> None:
    def leak() -> None:
        program()
        word = pulumi.Config().require("word")
        pulumi.log.warn(f"logged {word} {base64.b64encode(word.encode()).decode()}")

    def throw() -> None:
        raise ValueError(f"thrown {pulumi.Config().require('word')}")

    stack = inline_stack()
    stack.set_config("word", auto.ConfigValue("quince-88", secret=True))
    events: list[auto.EngineEvent] = []
    result = stack.up(program=leak, on_event=events.append)
    assert result.outputs["word"].secret
    assert "logged [secret] [secret]" in result.stdout
    assert "quince" not in result.stdout + result.stderr + str(events)
    with raises(auto.InlineSourceRuntimeError, "thrown [secret]"):
        stack.up(program=throw)

    Path("note.txt").unlink()
    stack.up(refresh=True, run_program=True)
    assert Path("note.txt").read_text() == "quince-88"


def local() -> None:
    stack = auto.create_stack("dev", work_dir=".")
    Path("__main__.py").write_text("import pulumi\npulumi.export('answer', 42)\n")
    assert stack.up().outputs["answer"].value == 42
    Path("__main__.py").write_text("raise ValueError('no answer')\n")
    with raises(auto.RuntimeError, "no answer"):
        stack.preview()


globals()[sys.argv[1]]()
print("finished")
