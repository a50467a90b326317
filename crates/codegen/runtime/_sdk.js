// @ts-check
// Turns the descriptions in this SDK's modules into classes and functions.

const pulumi = require("@pulumi/pulumi");

/**
 * What an input is when it is not given. `object` gives the defaults within it.
 * @typedef {{constant?: unknown, value?: unknown, environment?: string[], form?: string,
 *   object?: () => Defaults}} Default
 * @typedef {Record<string, Default>} Defaults
 * @typedef {Record<string, any>} Values
 * @typedef {{token: string, positional?: string[], defaults?: Defaults, secrets?: string[],
 *   single?: boolean, lifted?: string, deprecation?: string}} Callable
 * @typedef {{required?: string[], defaults?: Defaults, secrets?: string[], outputs: string[],
 *   secretOutputs?: string[], replaceOnChanges?: string[], aliases?: string[],
 *   deprecation?: string}} Shape
 */

/**
 * @type {{name: string, version: string, server?: string,
 *   parameterization?: {name: string, version: string, value: string}}}
 */
const plugin = require("./package.json").pulumi;
const packageName = plugin.parameterization?.name ?? plugin.name;
const pluginOptions = {
  version: plugin.parameterization?.version ?? plugin.version,
  pluginDownloadURL: plugin.server,
};

/** @returns {Promise<string> | undefined} */
function packageReference() {
  if (!plugin.parameterization) return undefined;
  return pulumi.runtime.registerPackage({
    baseProviderName: plugin.name,
    baseProviderVersion: plugin.version,
    baseProviderDownloadUrl: plugin.server ?? "",
    packageName,
    packageVersion: plugin.parameterization.version,
    base64Parameter: plugin.parameterization.value,
  });
}

/** @type {(text: string, form: string | undefined, source: string) => unknown} */
function parse(text, form, source) {
  if (form === "string") return text;
  if (form === "boolean" && /^(1|t|true)$/i.test(text)) return true;
  if (form === "boolean" && /^(0|f|false)$/i.test(text)) return false;
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the text, which may be a secret.
    throw new Error(`${source} does not hold a value of the right type`);
  }
}

/** @type {(rule: Default) => unknown} */
function fallback(rule) {
  const variable = rule.environment?.find((name) => process.env[name]);
  return variable ? parse(process.env[variable] ?? "", rule.form, variable) : rule.value;
}

/** @type {(given: Values | undefined, defaults: Defaults | undefined) => Values} */
function withDefaults(given, defaults) {
  const values = { ...given };
  for (const [name, rule] of Object.entries(defaults ?? {})) {
    const { object } = rule;
    const value = rule.constant ?? values[name] ?? fallback(rule);
    if (value === undefined) continue;
    const fill = (/** @type {Values} */ inner) => inner && withDefaults(inner, object?.());
    const isLate = pulumi.Output.isInstance(value) || value instanceof Promise;
    if (!object) values[name] = value;
    else values[name] = isLate ? pulumi.output(value).apply(fill) : fill(value);
  }
  return values;
}

/** @type {(values: Values, names: string[] | undefined) => Values} */
function withSecrets(values, names) {
  for (const name of names ?? []) {
    if (values[name] !== undefined && values[name] !== null) {
      values[name] = pulumi.secret(values[name]);
    }
  }
  return values;
}

/** Providers take each setting as text. @type {(value: any) => unknown} */
function asText(value) {
  if (value === undefined || typeof value === "string") return value;
  return pulumi.output(value).apply((v) => (typeof v === "string" ? v : JSON.stringify(v)));
}

/** @type {(name: string, shape: Shape, args: Values | undefined, opts: Values) => Values} */
function resourceInputs(name, shape, args, opts) {
  if (shape.deprecation) pulumi.log.warn(`${name} is deprecated: ${shape.deprecation}`);
  const exists = opts.id !== undefined || opts.urn !== undefined;
  const inputs = withDefaults(args, exists ? undefined : shape.defaults);
  const missing = shape.required?.find((key) => inputs[key] === undefined);
  if (missing !== undefined && !exists) throw new Error(`Missing required property '${missing}'`);
  return withSecrets(inputs, shape.secrets);
}

/** @type {(shape: Shape, opts: Values) => Values} */
function resourceOptions(shape, opts) {
  const added = {
    aliases: shape.aliases?.map((type) => ({ type })),
    additionalSecretOutputs: shape.secretOutputs,
    replaceOnChanges: shape.replaceOnChanges,
  };
  const defined = Object.entries(added).filter(([, value]) => value !== undefined);
  return pulumi.mergeOptions(pulumi.mergeOptions(pluginOptions, opts), Object.fromEntries(defined));
}

/**
 * @param {string} name
 * @param {string} token
 * @param {"provider" | "custom" | "component"} role
 * @param {() => Shape} describe Called on first use, so that a large SDK loads quickly.
 * @returns {any}
 */
exports.resource = (name, token, role, describe) => {
  /** @type {any} */
  const Base = {
    provider: pulumi.ProviderResource,
    custom: pulumi.CustomResource,
    component: pulumi.ComponentResource,
  }[role];
  const Resource = class extends Base {
    /** @param {string} resourceName @param {Values} [args] @param {Values} [opts] */
    constructor(resourceName, args, opts) {
      const shape = describe();
      const inputs = resourceInputs(name, shape, args, opts ?? {});
      if (role === "provider")
        for (const key of Object.keys(inputs)) inputs[key] = asText(inputs[key]);
      for (const output of shape.outputs) inputs[output] ??= undefined;
      const options = resourceOptions(shape, opts ?? {});
      const type = role === "provider" ? packageName : token;
      super(type, resourceName, inputs, options, role === "component", packageReference());
    }

    /** @param {any} value @returns {boolean} */
    static isInstance(value) {
      return value?.__pulumiType === token;
    }
  };
  Object.defineProperty(Resource, "name", { value: name });
  /** @type {(resourceName: string, id: unknown, state?: Values, opts?: Values) => unknown} */
  const get = (resourceName, id, state, opts) => new Resource(resourceName, state, { ...opts, id });
  return Object.assign(Resource, { __pulumiType: token }, role === "custom" ? { get } : {});
};

/** @type {(callable: Callable, given: any[], hasArgs: boolean) => [Values, Values]} */
function callArguments(callable, given, hasArgs) {
  const { token, positional, deprecation } = callable;
  if (deprecation) pulumi.log.warn(`${token} is deprecated: ${deprecation}`);
  const named = positional && Object.fromEntries(positional.map((name, at) => [name, given[at]]));
  const args = withDefaults(named ?? (hasArgs ? given[0] : {}), callable.defaults);
  return [args, pulumi.mergeOptions(pluginOptions, given[positional?.length ?? Number(hasArgs)])];
}

/** @type {(callable: Callable, hasArgs: boolean) => (...given: any[]) => Promise<unknown>} */
exports.invoke =
  (callable, hasArgs) =>
  (...given) => {
    const invoke = callable.single ? pulumi.runtime.invokeSingle : pulumi.runtime.invoke;
    return invoke(callable.token, ...callArguments(callable, given, hasArgs), packageReference());
  };

/** @type {(callable: Callable, hasArgs: boolean) => (...given: any[]) => pulumi.Output<unknown>} */
exports.invokeOutput =
  (callable, hasArgs) =>
  (...given) => {
    const { invokeSingleOutput, invokeOutput } = pulumi.runtime;
    const [args, opts] = callArguments(callable, given, hasArgs);
    const invoke = callable.single ? invokeSingleOutput : invokeOutput;
    return invoke(callable.token, withSecrets(args, callable.secrets), opts, packageReference());
  };

/** @type {(callable: Callable) => (this: pulumi.Resource, ...given: any[]) => unknown} */
exports.method = (callable) =>
  function (...given) {
    const { token, lifted, single, secrets } = callable;
    const args = withSecrets(callArguments(callable, given, true)[0], secrets);
    const call = single ? pulumi.runtime.callSingle : pulumi.runtime.call;
    const result = call(token, { ...args, __self__: this }, this, packageReference());
    return lifted === undefined ? result : result.apply((/** @type {any} */ all) => all[lifted]);
  };

/** @type {(target: object, name: string, get: () => unknown) => void} */
exports.lazy = (target, name, get) => {
  Object.defineProperty(target, name, { enumerable: true, configurable: true, get });
};

/** @type {(key: string, rule: Default) => unknown} */
exports.setting = (key, rule) => {
  const text = new pulumi.Config(packageName).get(key);
  return text === undefined ? fallback(rule) : parse(text, rule.form, `${packageName}:${key}`);
};

/**
 * Lets the engine's references to resources become instances of their classes.
 * @type {(provider: () => any, classes: Record<string, () => any>) => void}
 */
exports.register = (provider, classes) => {
  const { version } = pluginOptions;
  /** @type {(name: string, type: string, urn: string) => any} */
  const construct = (name, type, urn) => {
    if (!classes[type]) throw new Error(`unknown resource type ${type}`);
    return new (classes[type]())(name, undefined, { urn });
  };
  for (const name of new Set(Object.keys(classes).map((token) => token.split(":")[1]))) {
    pulumi.runtime.registerResourceModule(packageName, name, { version, construct });
  }
  pulumi.runtime.registerResourcePackage(packageName, {
    version,
    constructProvider: (name, _type, urn) => new (provider())(name, undefined, { urn }),
  });
};
