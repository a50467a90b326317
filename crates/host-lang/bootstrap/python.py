"""Starts a program or a plugin on the environment's own `pulumi`, whose wheel has no launcher.

The orders, with the stack's configuration, arrive as JSON on standard input: a variable holds only
128 KiB.
"""

from __future__ import annotations

import asyncio
import gc
import inspect
import json
import logging
import os
import runpy
import sys
import traceback
import types
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypedDict

# The exit code which says that the engine has been told what went wrong.
REPORTED = 32
# `LogSeverity.DEBUG`
DEBUG = 0

# Python has put this file's folder first on the path.
if sys.path and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
    del sys.path[0]

try:
    import pulumi
    import pulumi.runtime
    import pulumi.runtime.config
    import pulumi.runtime.stack
except ModuleNotFoundError as missing:
    sys.exit(
        f"The module `{missing.name}` is not installed for {sys.executable}.\n"
        "List `pulumi` in requirements.txt or pyproject.toml, and run `plumb install`."
    )


class Orders(TypedDict):
    role: str
    directory: str
    arguments: list[str]
    config: dict[str, str]
    secretKeys: list[str]
    # The same two, if they fit in the environment.
    variables: dict[str, str]
    debug: bool
    # For a program: the keywords of `pulumi.runtime.Settings`.
    settings: dict[str, Any]


def set_config(orders: Orders) -> None:
    os.environ.update(orders["variables"])
    pulumi.runtime.set_all_config(orders["config"], orders["secretKeys"])
    # Other threads, and every key that is not set, fall back on parsing the variable.
    for module in (pulumi.runtime, pulumi.runtime.config):
        vars(module)["get_config_env"] = lambda: orders["config"]
        vars(module)["get_config_secret_keys_env"] = lambda: orders["secretKeys"]


def drop_debug_messages() -> None:
    """Each is a call that blocks, and the SDK makes four for every resource."""
    send = getattr(pulumi.log, "_log", None)

    def send_unless_debug(engine: object, severity: int, *rest: object, **named: object) -> None:
        if send is not None and severity != DEBUG:
            send(engine, severity, *rest, **named)

    vars(pulumi.log)["_log"] = send_unless_debug


def keep_time_linear() -> None:
    """Without this, time grows with the square of the number of resources."""
    # Every resource's futures live to the end, and the collector would keep going over them.
    gc.freeze()
    gc.set_threshold(50_000)

    # The SDK waits for all pending outputs anew each time that one of them is done, only to hear
    # early of a failure.
    async def wait(futures: Any, **options: Any) -> Any:
        if options == {"return_when": asyncio.FIRST_COMPLETED}:
            options = {"return_when": asyncio.FIRST_EXCEPTION, "timeout": 1}
        return await asyncio.wait(futures, **options)

    stack = vars(pulumi.runtime.stack)
    stack["asyncio"] = types.SimpleNamespace(**{**vars(asyncio), "wait": wait})


def is_machinery(file: str) -> bool:
    folders = tuple(os.path.dirname(str(it.__file__)) + os.sep for it in (pulumi, asyncio))
    return file in (__file__, runpy.__file__) or file.startswith(("<frozen ", *folders))


def describe(error: BaseException) -> str:
    """The traceback of an error and of its causes, each from the user's first frame on."""
    whole = traceback.TracebackException.from_exception(error)
    parts = [whole]
    for part in parts:
        own = [index for index, it in enumerate(part.stack) if not is_machinery(it.filename)]
        if own:
            del part.stack[: own[0]]
        elif hasattr(part, "lineno"):
            # A syntax error names its own place.
            part.stack.clear()
        parts.extend(it for it in (part.__cause__, part.__context__) if it is not None)
    return "".join(whole.format())


def run_program(orders: Orders) -> int:
    accepted = inspect.signature(pulumi.runtime.Settings.__init__).parameters
    settings = {name: value for name, value in orders["settings"].items() if name in accepted}
    pulumi.runtime.configure(pulumi.runtime.Settings(**settings))
    keep_time_linear()
    if not orders["debug"]:
        drop_debug_messages()

    # `runpy` has the folder on the path only until the entry returns, and callbacks run later.
    sys.path.append(orders["directory"])
    entry = orders["arguments"][0]

    def program() -> None:
        runpy.run_path(entry, run_name="__main__")

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    # Each call to the engine holds a thread until it is answered.
    threads = ThreadPoolExecutor(max_workers=4 * settings["parallel"])
    loop.set_default_executor(threads)
    # After a failure, it would complain of every output that nobody awaited.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    try:
        loop.run_until_complete(pulumi.runtime.run_in_stack(program))
    except pulumi.RunError as error:
        pulumi.log.error(str(error))
        return REPORTED
    except Exception as error:  # noqa: BLE001 - the user's code may raise anything
        pulumi.log.error(f"Program failed with an unhandled exception:\n{describe(error)}")
        return REPORTED
    finally:
        threads.shutdown()
        loop.close()
    return 0


def run_plugin(orders: Orders) -> int:
    """Does what `python ARGUMENTS` would: they are a path, or `-m` and a module."""
    if sys.argv[0] == "-m":
        del sys.argv[0]
        sys.path.insert(0, orders["directory"])
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")
    return 0


def main() -> int:
    orders: Orders = json.load(sys.stdin.buffer)
    set_config(orders)
    sys.argv = list(orders["arguments"])
    try:
        return run_program(orders) if orders["role"] == "program" else run_plugin(orders)
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # noqa: BLE001 - as above
        sys.exit(describe(error))


if __name__ == "__main__":
    sys.exit(main())
