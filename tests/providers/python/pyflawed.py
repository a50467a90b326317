"""A provider with a switch for each fault that `plumb provider test` must catch.

The switch is the resource's name; under any other name the provider is sound. Boxes are files in
the folder `boxes` of the working folder. While the file `down` exists, reads cannot reach them.
"""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import empty_pb2
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
TEXT = {"type": "string"}
SECRET = TEXT | {"secret": True}
INPUTS = {
    "name": TEXT,
    "text": TEXT,
    "inside": TEXT,
    "tags": {"type": "object", "additionalProperties": TEXT},
}
SCHEMA = {
    "name": "flawed",
    "provider": {"inputProperties": {"token": SECRET}},
    "resources": {
        "flawed:index:Box": {
            "inputProperties": INPUTS,
            "properties": INPUTS | {"address": TEXT, "key": SECRET},
        }
    },
}

Box = dict[str, Any]


def path(name: str) -> Path:
    return Path("boxes", name)


def save(box: Box) -> None:
    path(box["name"]).write_text(json.dumps(box))


def pack(box: Box) -> Struct:
    packed = Struct()
    packed.update(box)
    return packed


def has_unknowns(box: Box) -> bool:
    return UNKNOWN in json.dumps(box)


def outputs(box: Box) -> Box:
    name = box["name"]
    return box | {"address": UNKNOWN if name == UNKNOWN else f"box://{name}", "key": "k3y-of-box"}


class Flawed(provider_pb2_grpc.ResourceProviderServicer):
    token = ""
    cancelled = threading.Event()

    def GetSchema(self, request: Any, context: Any) -> Any:
        return provider_pb2.GetSchemaResponse(schema=json.dumps(SCHEMA))

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version="1.0.0")

    def Configure(self, request: Any, context: Any) -> Any:
        self.token = MessageToDict(request.args).get("token", {}).get("value", "")
        return provider_pb2.ConfigureResponse(supportsPreview=True)

    def Cancel(self, request: Any, context: Any) -> Any:
        self.cancelled.set()
        return empty_pb2.Empty()

    def Check(self, request: Any, context: Any) -> Any:
        box = MessageToDict(request.news)
        if request.name == "refuses-unknown" and box["tags"] == {"team": UNKNOWN}:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "that is no team")
        if request.name == "drops-unknown" and box["text"] == UNKNOWN:
            del box["text"]
        return provider_pb2.CheckResponse(inputs=pack(box))

    def Diff(self, request: Any, context: Any) -> Any:
        old, new = MessageToDict(request.olds), MessageToDict(request.news)
        keys = [key for key in INPUTS if old.get(key) != new.get(key)]
        replacing = {"renames-in-place": [], "update-replaces": keys}.get(request.name, ["name"])
        answer = provider_pb2.DiffResponse
        return answer(
            changes=answer.DIFF_SOME if keys else answer.DIFF_NONE,
            diffs=keys,
            replaces=[key for key in keys if key in replacing],
        )

    def Create(self, request: Any, context: Any) -> Any:
        box, fault = MessageToDict(request.properties), request.name
        if request.preview:
            if fault == "preview-creates" and not has_unknowns(box):
                save(box)
            if fault == "preview-litters":
                path("litter").touch()
            if fault == "invents-output" and box["text"] == UNKNOWN:
                box["text"] = ""
            return provider_pb2.CreateResponse(properties=pack(outputs(box)))
        if fault == "create-fails":
            sys.stderr.write(f"sending {self.token}\n")
            sys.stderr.flush()
            context.abort(grpc.StatusCode.PERMISSION_DENIED, f"{self.token} may not create")
        save(box)
        if fault == "create-crashes":
            os._exit(3)
        if fault == "create-waits":
            self.cancelled.wait()
        if fault == "create-shouts":
            box["text"] = box["text"].upper()
        return provider_pb2.CreateResponse(id=box["name"], properties=pack(outputs(box)))

    def Read(self, request: Any, context: Any) -> Any:
        old, fault = MessageToDict(request.properties), request.name
        if self.cancelled.is_set():
            context.abort(grpc.StatusCode.CANCELLED, "the provider was cancelled")
        if Path("down").exists():
            if fault == "outage-is-gone":
                return provider_pb2.ReadResponse()
            context.abort(grpc.StatusCode.INTERNAL, "the service is down")
        if not path(request.id).exists():
            if fault == "gone-is-error":
                context.abort(grpc.StatusCode.INTERNAL, "404")
            return provider_pb2.ReadResponse()
        box = json.loads(path(request.id).read_text())
        if fault == ("refresh-drops" if old else "import-drops"):
            del box["tags"]
        state = outputs(box)
        if fault == ("refresh-loses-key" if old else "import-loses-key"):
            del state["key"]
        return provider_pb2.ReadResponse(id=request.id, properties=pack(state), inputs=pack(box))

    def Update(self, request: Any, context: Any) -> Any:
        box, fault = MessageToDict(request.news), request.name
        if request.preview:
            if fault == "preview-updates" and not has_unknowns(box):
                save(box)
        elif fault != "update-sends-nothing":
            save(box)
        if fault == "update-shouts" and not request.preview:
            box["text"] = box["text"].upper()
        return provider_pb2.UpdateResponse(properties=pack(outputs(box)))

    def Delete(self, request: Any, context: Any) -> Any:
        fault = request.name
        if self.cancelled.is_set():
            context.abort(grpc.StatusCode.CANCELLED, "the provider was cancelled")
        if fault == "delete-hangs":
            threading.Event().wait()
        boxes = [json.loads(file.read_text() or "{}") for file in Path("boxes").iterdir()]
        if fault == "delete-fails" or any(box.get("inside") == request.id for box in boxes):
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "the box is in use")
        if fault == "second-delete-fails" and not path(request.id).exists():
            context.abort(grpc.StatusCode.INTERNAL, "404")
        if fault != "deletes-nothing":
            path(request.id).unlink(missing_ok=True)
        return empty_pb2.Empty()


if __name__ == "__main__":
    Path("boxes").mkdir(exist_ok=True)
    server = grpc.server(ThreadPoolExecutor(4))
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(Flawed(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    sys.stdout.write(f"{port}\n")
    sys.stdout.flush()
    server.wait_for_termination()
