"""A test provider on Pulumi's Python library, with one resource: a note.

Notes are files in the folder `objects` of the folder that TEST_CLOUD names.
"""

import json
import os
import sys
from pathlib import Path

from pulumi.provider.experimental import provider, server
from pulumi.provider.experimental.property_value import PropertyValue

VERSION = "0.3.0"
INPUTS = {"title": {"type": "string"}, "text": {"type": "string"}}
SCHEMA = {
    "name": "pycloud",
    "version": VERSION,
    "resources": {
        "pycloud:index:Note": {
            "inputProperties": INPUTS,
            "requiredInputs": list(INPUTS),
            "properties": INPUTS | {"length": {"type": "integer"}},
        }
    },
}

Properties = dict[str, PropertyValue]


def note_path(title: str) -> Path:
    folder = Path(os.environ["TEST_CLOUD"], "objects")
    folder.mkdir(exist_ok=True)
    return folder / f"{title}.json"


def write(inputs: Properties, preview: bool) -> Properties:
    text = inputs["text"].value
    if not isinstance(text, str):
        return inputs | {"length": PropertyValue.computed()}
    if not preview:
        if text == "crash":
            print("the notebook fell apart", file=sys.stderr, flush=True)
            os._exit(3)
        if text == "fail":
            raise ValueError("the notebook is full")
        note_path(str(inputs["title"].value)).write_text(json.dumps({"text": text}))
    return inputs | {"length": PropertyValue(float(len(text)))}


class Notebook(provider.Provider):
    async def get_schema(self, request: provider.GetSchemaRequest) -> provider.GetSchemaResponse:
        return provider.GetSchemaResponse(json.dumps(SCHEMA))

    async def diff(self, request: provider.DiffRequest) -> provider.DiffResponse:
        old, new = request.old_state, request.new_inputs
        changed = [key for key in INPUTS if old[key].value != new[key].value]
        kinds = {
            "title": provider.PropertyDiffKind.UPDATE_REPLACE,
            "text": provider.PropertyDiffKind.UPDATE,
        }
        detailed = {key: provider.PropertyDiff(kinds[key], input_diff=False) for key in changed}
        return provider.DiffResponse(changes=bool(changed), diffs=changed, detailed_diff=detailed)

    async def create(self, request: provider.CreateRequest) -> provider.CreateResponse:
        outputs = write(request.properties, request.preview)
        return provider.CreateResponse(str(request.properties["title"].value), outputs)

    async def read(self, request: provider.ReadRequest) -> provider.ReadResponse:
        path = note_path(request.resource_id)
        if not path.exists():
            return provider.ReadResponse()
        text = json.loads(path.read_text())["text"]
        inputs = {"title": PropertyValue(request.resource_id), "text": PropertyValue(text)}
        return provider.ReadResponse(request.resource_id, write(inputs, preview=True), inputs)

    async def update(self, request: provider.UpdateRequest) -> provider.UpdateResponse:
        return provider.UpdateResponse(write(request.news, request.preview))

    async def delete(self, request: provider.DeleteRequest) -> None:
        note_path(request.resource_id).unlink()


if __name__ == "__main__":
    server.main(sys.argv[1:], VERSION, Notebook())
