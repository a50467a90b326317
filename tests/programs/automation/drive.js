// Drives plumb through Node's Automation API.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const pulumi = require("@pulumi/pulumi");
const auto = require("@pulumi/pulumi/automation");

async function program() {
  const content = new pulumi.Config().require("word");
  if (content === "throw") {
    throw new Error("no such word");
  }
  const farewell = new pulumi.ResourceHook("farewell", () => fs.writeFileSync("farewell.txt", ""));
  const options = { hooks: { afterDelete: [farewell] } };
  const note = { path: `${process.cwd()}/note.txt`, content };
  new pulumi.CustomResource("host:index:File", "note", note, options);
  return { word: pulumi.secret(content) };
}

/** Aborts a run whose program waits for ever for an input of the note. */
async function abortStuckRun(stack) {
  const controller = new AbortController();
  const stuck = async () => {
    new pulumi.CustomResource("host:index:File", "note", { content: new Promise(() => {}) });
    new pulumi.ComponentResource("demo:index:Marker", "marker").urn.apply(() => controller.abort());
  };
  await assert.rejects(stack.up({ program: stuck, signal: controller.signal }), /cancelled/);
}

async function inline() {
  const settings = { stackName: "dev", projectName: "inline", program };
  const stack = await auto.LocalWorkspace.createOrSelectStack(settings);
  await assert.rejects(stack.workspace.createStack("dev"), auto.StackAlreadyExistsError);
  await assert.rejects(stack.workspace.selectStack("absent"), auto.StackNotFoundError);
  await stack.setAllConfig({ word: { value: "hello" } });
  await stack.setTag("team", "blue");
  assert.equal((await stack.listTags()).team, "blue");

  assert.deepEqual((await stack.preview()).changeSummary, { create: 2 });
  const events = [];
  const onEvent = (event) => events.push(event);
  const result = await stack.up({ onEvent, parallel: 2, color: "never", userAgent: "tests" });
  assert.deepEqual(result.outputs, { word: { value: "hello", secret: true } });
  assert.ok(events[0].preludeEvent && events.at(-1).cancelEvent);
  assert.ok(events.some((event) => event.resOutputsEvent?.metadata.urn.endsWith("::note")));

  await stack.setConfig("word", { value: "throw" });
  await assert.rejects(stack.up({ continueOnError: true }), /no such word/);
  await abortStuckRun(stack);
  assert.equal(fs.readFileSync("note.txt", "utf8"), "hello");

  await stack.setConfig("word", { value: "hello" });
  await stack.destroy({ runProgram: true });
  assert.deepEqual([fs.existsSync("note.txt"), fs.existsSync("farewell.txt")], [false, true]);
  const kinds = (await stack.history()).map((run) => `${run.kind} ${run.result}`);
  const failures = ["update failed", "update failed"];
  assert.deepEqual(kinds, ["destroy succeeded", ...failures, "update succeeded"]);
}

async function local() {
  const stack = await auto.LocalWorkspace.createStack({ stackName: "dev", workDir: "." });
  fs.writeFileSync("index.js", "exports.answer = 42;");
  assert.equal((await stack.up()).outputs.answer.value, 42);

  const before = await stack.exportStack();
  fs.writeFileSync("found.txt", "found");
  const resources = [{ type: "host:index:File", name: "found", id: "found.txt" }];
  await stack.import({ resources, protect: false, generateCode: false });
  assert.deepEqual((await stack.previewDestroy()).changeSummary, { delete: 2 });
  await stack.importStack(before);
  await stack.rename({ stackName: "prod" });
  assert.equal((await stack.workspace.stack()).name, "prod");
  await stack.destroy({ remove: true });
  assert.deepEqual(await stack.workspace.listStacks(), []);
}

inline()
  .then(local)
  .then(() => console.log("finished"));
