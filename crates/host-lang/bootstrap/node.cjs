// Starts one of the runners of the project's own @pulumi/pulumi. The orders, with the stack's
// configuration, arrive as JSON on standard input: a variable holds only 128 KiB.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const util = require("node:util");

/**
 * @typedef {object} Orders
 * @property {"program" | "dynamic" | "component" | "policy"} role
 * @property {string} directory Where the search for the SDK starts.
 * @property {string[]} arguments For the runner.
 * @property {Record<string, string>} config
 * @property {string[]} secretKeys
 * @property {Record<string, string>} variables The same two, if they fit in the environment.
 * @property {boolean} debug Whether debug messages are shown.
 */

/**
 * Loads one of the SDK's internal modules. Releases differ, so it or any export may be missing.
 * @typedef {(name: string) => Record<string, any> | undefined} Internals
 */

const RUNNERS = {
  program: "run",
  dynamic: "dynamic-provider",
  component: "run-plugin",
  policy: "run-policy-pack",
};

const FRAME = /^\s+at /;

// The SDK's source maps put its files directly into `@pulumi`, or into one of its own folders.
const MACHINERY = [
  /[( ]node:/,
  /\(<anonymous>\)$/,
  /\/node_modules\/(ts-node|tsx)\//,
  /\/node_modules\/@pulumi\/(pulumi\/|(cmd|runtime|provider|log|dynamic)\/|[^/]+$)/,
];

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  fs.writeSync(2, `${message}\n`);
  process.exit(1);
}

/**
 * A stack without the frames of Node and the SDK, unless it has no others.
 * @param {string} stack
 */
function withoutMachinery(stack) {
  const lines = stack.split("\n");
  const kept = lines.filter((line) => !(FRAME.test(line) && MACHINERY.some((it) => it.test(line))));
  return (kept.some((line) => FRAME.test(line)) ? kept : lines).join("\n");
}

/**
 * The SDK reports an error by inspecting it in colour, and Node's colouring never ends on a frame
 * such as `node_modules/@pulumi/config.ts` (nodejs/node#64011).
 */
function cureErrorReports() {
  util.inspect = new Proxy(util.inspect, {
    apply(inspect, receiver, [value, options, ...rest]) {
      if (!options?.colors || typeof value?.stack !== "string") {
        return Reflect.apply(inspect, receiver, [value, options, ...rest]);
      }
      Reflect.set(value, "stack", withoutMachinery(value.stack));
      if (Object.hasOwn(value, "promise")) {
        // The SDK hangs the failed promise on the error, which would then be printed twice.
        Reflect.defineProperty(value, "promise", { enumerable: false });
      }
      return inspect(value, { ...options, colors: false });
    },
  });
}

/**
 * The SDK signals "no more registrations" as soon as Node has nothing left to do, which is also so
 * when a resource waits for an input that never comes, or when a call was lost. The engine may
 * start deleting on that signal.
 * @param {Internals} internals
 */
function guardShutdown(internals) {
  const settings = internals("runtime/settings");
  const store = () => internals("runtime/state")?.getStore?.() ?? {};
  let lostCall = false;
  let running = 0;

  replace(settings, "terminateRpcs", (terminate) => () => {
    lostCall = true;
    terminate();
  });
  replace(internals("runtime/stack"), "runInPulumiStack", (run) => (/** @type {any} */ program) => {
    running += 1;
    return run(program).finally(() => {
      running -= 1;
    });
  });
  const whyIncomplete = () => {
    if (lostCall || store().terminated) {
      return "The program's connection to the engine broke, so a resource may be missing.";
    }
    return running > 0
      ? "The program ended before its code had finished: it exited, or awaits what never comes."
      : undefined;
  };
  const hasErrors = () => internals("log")?.hasErrors?.() === true;
  replace(settings, "signalAndWaitForShutdown", (signal) => async () => {
    if (!whyIncomplete() && !hasErrors() && !store().leakCandidates?.size) {
      await signal();
    }
  });

  // Added late, so that the SDK's own listeners, which know more, have their say first.
  const check = () => {
    const reason = whyIncomplete();
    if (reason && !process.exitCode && !hasErrors()) {
      fs.writeSync(2, `${reason}\n`);
      process.exitCode = 1;
    }
  };
  process.on("exit", check);
  process.on("beforeExit", () => process.off("exit", check).on("exit", check));
}

/**
 * The SDK takes a source-mapped stack trace for each of a resource's dozens of promises. That is
 * half of a program's time, and at 10,000 resources more than Node's heap holds.
 * @param {Internals} internals
 * @param {boolean} debug
 */
function dropUnreadWork(internals, debug) {
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) {
    replace(internals("runtime/debuggable"), "debuggablePromise", (track) => {
      return (/** @type {unknown} */ promise, /** @type {unknown} */ context) => {
        const limit = Error.stackTraceLimit;
        Error.stackTraceLimit = 0;
        try {
          return track(promise, context);
        } finally {
          Error.stackTraceLimit = limit;
        }
      };
    });
  }
  replace(internals("runtime/stackTrace"), "marshalStackTrace", () => () => undefined);
  if (!debug) {
    replace(internals("log"), "debug", () => () => Promise.resolve());
  }
}

/**
 * Replaces an export, if this release has it.
 * @param {Record<string, any> | undefined} exported
 * @param {string} name
 * @param {(original: Function) => Function} wrap
 */
function replace(exported, name, wrap) {
  if (typeof exported?.[name] === "function") {
    Reflect.set(exported, name, wrap(exported[name]));
  }
}

/**
 * The folder of the SDK that code in `directory` would import.
 * @param {string} directory
 */
function findSdk(directory) {
  try {
    const from = createRequire(path.join(directory, "index.js"));
    return path.dirname(from.resolve("@pulumi/pulumi/package.json"));
  } catch {
    return fail(`@pulumi/pulumi is not installed in ${directory}: run \`plumb install\` there.`);
  }
}

/**
 * Says so when a Node that is too old for the SDK has failed.
 * @param {string} sdk
 */
function explainOldNode(sdk) {
  const { version, engines } = require(path.join(sdk, "package.json"));
  const wanted = Number(/^>=\s*(\d+)/.exec(engines?.node ?? "")?.[1]);
  if (Number.parseInt(process.versions.node, 10) < wanted) {
    const advice = `@pulumi/pulumi ${version} needs Node ${wanted} or later, and this is ${process.version}.\n`;
    process.on("exit", (code) => code !== 0 && fs.writeSync(2, advice));
  }
}

function main() {
  /** @type {Orders} */
  const orders = JSON.parse(fs.readFileSync(0, "utf8"));
  const sdk = findSdk(orders.directory);
  const runner = path.join(sdk, "cmd", RUNNERS[orders.role], "index.js");
  /** @type {Map<string, Record<string, any> | undefined>} */
  const loaded = new Map();
  /** @type {Internals} */
  const internals = (name) => {
    if (!loaded.has(name)) {
      const file = [`${name}.js`, `${name}/index.js`]
        .map((it) => path.join(sdk, it))
        .find(fs.existsSync);
      loaded.set(name, file === undefined ? undefined : require(file));
    }
    return loaded.get(name);
  };

  explainOldNode(sdk);
  cureErrorReports();
  Object.assign(process.env, orders.variables);
  process.argv = [process.argv[0], runner, ...orders.arguments];
  // It sets the SDK up at once, and loads the user's code on a later turn of the event loop.
  require(runner);
  internals("runtime/config")?.setAllConfig(orders.config, orders.secretKeys);
  dropUnreadWork(internals, orders.debug);
  if (orders.role === "program") {
    guardShutdown(internals);
  }
}

main();
