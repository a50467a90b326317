// Programs for the tests of the resource monitor. SCENARIO names the one to run.
const fs = require("node:fs");
const pulumi = require("@pulumi/pulumi");

class Thing extends pulumi.CustomResource {
  constructor(name, inputs = {}, options = {}) {
    super("gocloud:index:Thing", name, { name, address: undefined, ...inputs }, options);
  }
}

class Site extends pulumi.ComponentResource {
  constructor(name, content, options) {
    const inputs = options?.urn ? {} : { content };
    super("gocloud:index:Site", name, { ...inputs, address: undefined }, options, true);
  }
}

pulumi.runtime.registerResourceModule("gocloud", "index", {
  construct: (name, _type, urn) => new Site(name, undefined, { urn }),
});

function note(line) {
  fs.appendFileSync("notes.txt", `${line}\n`);
}

function deleteHooks() {
  const hook = new pulumi.ResourceHook("farewell", (args) => note(`farewell ${args.id}`));
  return { hooks: { beforeDelete: [hook] } };
}

/** A transform that adds `word` to the tag `seen` of each thing. */
function tagging(word) {
  return ({ type, props, opts }) => {
    if (type !== "gocloud:index:Thing") {
      return undefined;
    }
    const seen = pulumi.output(props.tags).apply((tags) => `${tags?.seen ?? ""}/${word}`);
    return { props: { ...props, tags: { seen } }, opts };
  };
}

const never = () => new Promise(() => {});

const scenarios = {
  "only a": () => void new Thing("a"),
  "hooked a": () => void new Thing("a", {}, deleteHooks()),
  hooked() {
    const options = deleteHooks();
    new Thing("a", {}, options);
    new Thing("b", {}, options);
  },
  unresolved() {
    new Thing("a");
    new Thing("b", { value: never() });
  },
  "unresolved with hooks"() {
    const options = deleteHooks();
    new Thing("a", {}, options);
    new Thing("b", { value: never() }, options);
  },
  "logged error"() {
    new Thing("a");
    pulumi.log.error("no list of buckets");
  },
  "missing configuration"() {
    new Thing("a");
    new Thing("b", { value: new pulumi.Config().require("absent") });
  },
  refused() {
    new Thing("a");
    new Thing("b", {}, { customTimeouts: { create: "soon" } });
  },
  lost() {
    const monitor = pulumi.runtime.getMonitor();
    const register = monitor.registerResource.bind(monitor);
    monitor.registerResource = (request, ...rest) => {
      const call = register(request, ...rest);
      if (request.getName() === "b") {
        call.cancel();
      }
      return call;
    };
    new Thing("a");
    new Thing("b");
  },
  "inside apply"() {
    new Thing("a", { value: "changed" }).address.apply(() => void new Thing("b"));
  },

  features() {
    pulumi.runtime.registerResourceTransform(tagging("stack"));
    pulumi.runtime.registerInvokeTransform(({ token, args, opts }) =>
      token === "gocloud:index:echo" ? { args: { text: `${args.text}!` }, opts } : undefined,
    );
    const group = new pulumi.ComponentResource(
      "demo:index:Group",
      "group",
      {},
      { retainOnDelete: true, transforms: [tagging("group")] },
    );
    const source = new Thing("source");
    const child = new Thing(
      "child",
      { value: pulumi.secret(pulumi.interpolate`key of ${source.address}`) },
      { parent: group, transforms: [tagging("own")] },
    );
    const site = new Site("site", source.address, { transforms: [tagging("site")] });
    new Thing("visitor", { value: site.address });
    const greeting = { __self__: site, visitor: child.address };
    const reply = pulumi.runtime.call("gocloud:index:Site/greet", greeting, site);
    new Thing("guest", { value: reply.greeting });
    const echo = (text) => pulumi.runtime.invoke("gocloud:index:echo", { text });
    return {
      echo: echo("hello").then((result) => result.echo),
      caught: pulumi.runtime.invoke("host:index:nothing", {}).catch((error) => error.message),
      found: new Thing("found", { name: undefined }, { id: "found" }).address,
    };
  },

  moved: () => void new Thing("a", { zone: "south" }, { transforms: [tagging("own")] }),

  existence() {
    const exists = pulumi.runtime.existsResource;
    return {
      found: exists("gocloud:index:Thing", "found"),
      absent: exists("gocloud:index:Thing", "absent"),
      file: exists("host:index:File", "index.js"),
      noFile: exists("host:index:File", "absent.js"),
    };
  },

  extension() {
    const reference = pulumi.runtime.registerPackage({
      baseProviderName: "gocloud",
      baseProviderVersion: "",
      baseProviderDownloadUrl: "",
      packageName: "extra",
      packageVersion: "2.0.0",
      base64Parameter: btoa("extra"),
      extension: true,
    });
    new pulumi.CustomResource("extra:index:Thing", "a", { name: "a" }, {}, false, reference);
  },

  leaks() {
    const pem = new pulumi.Config().require("pem");
    console.log({ pem });
    console.error(JSON.stringify(JSON.stringify(pem)));
    pulumi.log.warn(`url?key=${encodeURIComponent(pem)}`);
    throw new Error(`cannot read ${pem}`);
  },
};

module.exports = scenarios[process.env.SCENARIO]();
