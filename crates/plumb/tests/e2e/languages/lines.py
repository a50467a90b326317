"""The plugin of `lines`, a language in which each line of `program.txt` names a file to keep."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc  # type: ignore[import-untyped]
from google.protobuf.empty_pb2 import Empty  # type: ignore[import-untyped]
from pulumi.runtime.proto import language_pb2 as language
from pulumi.runtime.proto import language_pb2_grpc, resource_pb2, resource_pb2_grpc

cancelled = threading.Event()


class Lines(language_pb2_grpc.LanguageRuntimeServicer):
    def Run(self, request: language.RunRequest, context: Any) -> language.RunResponse:
        monitor = resource_pb2_grpc.ResourceMonitorStub(
            grpc.insecure_channel(request.monitor_address)
        )
        stack = monitor.RegisterResource(
            resource_pb2.RegisterResourceRequest(
                type="pulumi:pulumi:Stack", name=f"{request.project}-{request.stack}"
            )
        )
        content = f"{request.info.options['greeting']} {request.config['demo:name']}"
        for line in Path(request.info.program_directory, "program.txt").read_text().splitlines():
            if line == "!fail":
                return language.RunResponse(error="the program gave up")
            if line == "!wait":
                Path("waiting").touch()
                cancelled.wait()
                Path("cancelled").touch()
                continue
            file = resource_pb2.RegisterResourceRequest(
                type="host:index:File", name=line, parent=stack.urn, custom=True
            )
            file.object.update({"path": line, "content": content})
            monitor.RegisterResource(file)
            print("registered", line)
        monitor.RegisterResourceOutputs(resource_pb2.RegisterResourceOutputsRequest(urn=stack.urn))
        return language.RunResponse()

    def Cancel(self, request: Empty, context: Any) -> Empty:
        cancelled.set()
        return Empty()

    def InstallDependencies(
        self, request: language.InstallDependenciesRequest, context: Any
    ) -> Iterator[language.InstallDependenciesResponse]:
        yield language.InstallDependenciesResponse(stdout=b"looking for ")
        yield language.InstallDependenciesResponse(stdout=b"the program\n")
        if not Path(request.info.program_directory, "program.txt").exists():
            yield language.InstallDependenciesResponse(stderr=b"there is no program.txt\n")
            context.abort(grpc.StatusCode.UNKNOWN, "nothing was installed")

    def GetRequiredPlugins(
        self, request: language.GetRequiredPluginsRequest, context: Any
    ) -> language.GetRequiredPluginsResponse:
        reply = language.GetRequiredPluginsResponse()
        reply.plugins.add(name="cloud", kind="resource", version="v1.0.0")
        return reply

    def RunPlugin(
        self, request: language.RunPluginRequest, context: Any
    ) -> Iterator[language.RunPluginResponse]:
        """As a plugin, the program is the path of a provider."""
        provider = Path(request.info.program_directory, "program.txt").read_text()
        variables = dict(entry.split("=", 1) for entry in request.env)
        with subprocess.Popen(
            [provider, *request.args], cwd=request.pwd, env=variables, stdout=subprocess.PIPE
        ) as process:
            for line in process.stdout or []:
                yield language.RunPluginResponse(stdout=line)


if __name__ == "__main__":
    if not sys.argv[1].startswith("127.0.0.1:"):
        sys.exit(os.EX_USAGE)
    server = grpc.server(ThreadPoolExecutor())
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(Lines(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port)
    server.wait_for_termination()
