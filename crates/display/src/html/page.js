// Shows the plan. Its strings become text nodes, and never markup.

/**
 * The mark and the colour of each kind of step, the gravest first.
 * @type {Record<Kind, [mark: string, tone: string]>}
 */
const KINDS = {
  failed: ["!", "red"],
  delete: ["-", "red"],
  replace: ["+-", "magenta"],
  unknown: ["?", "yellow"],
  update: ["~", "yellow"],
  create: ["+", "green"],
  import: ["=", "green"],
  drift: ["~", "magenta"],
  read: [">", "cyan"],
  unchanged: ["", "faint"],
};
const STEPS_AT_ONCE = 100;
const LINKS_AT_ONCE = 12;
const BOX = { width: 176, height: 40, across: 216, down: 52, letters: 22 };

/** @type {Plan} */
const plan = JSON.parse(byId("plan").textContent ?? "");
const { resources } = plan;
const graph = new Graph(resources);
const search = /** @type {HTMLInputElement} */ (byId("search"));
const gravity = Object.keys(KINDS);
const gravestFirst = [...resources.keys()].sort(
  (a, b) => gravity.indexOf(resources[a].kind) - gravity.indexOf(resources[b].kind),
);
const searchable = resources.map(({ name, type, kind, place, lines }) =>
  [name, type, kind, place, ...lines.map((line) => line.map(([, text]) => text).join(""))]
    .join("\n")
    .toLowerCase(),
);

const view = {
  /** @type {Set<string>} */
  kinds: new Set(),
  /** @type {Set<number> | null} The members of the box that was opened. */
  opened: null,
  /** @type {number | null} */
  selected: null,
  /** @type {number[]} */
  matches: [],
  /** @type {Map<number, HTMLElement>} */
  cards: new Map(),
};

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
function html(tag, classes, children) {
  const element = document.createElement(tag);
  element.className = classes;
  for (const child of children) element.append(child);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, children = []) {
  const element = document.createElementNS(byId("graph").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const element = html("button", "", [label]);
  element.addEventListener("click", action);
  return element;
}

/** @param {Line[]} lines */
function block(lines) {
  const runs = lines.flatMap((line) => [
    ...line.map(([classes, text]) => (classes ? html("span", classes, [text]) : text)),
    "\n",
  ]);
  return html("pre", "", runs);
}

/**
 * @param {string} label
 * @param {number[]} ids
 */
function links(label, ids) {
  if (ids.length === 0) return [];
  const named = ids
    .slice(0, LINKS_AT_ONCE)
    .map((id) => button(resources[id].name, () => select(id)));
  const rest = ids.length > named.length ? [button(`all ${ids.length}`, () => openUp(ids))] : [];
  return [html("p", "", [label, ...named, ...rest])];
}

/** @param {number} id */
function card(id) {
  const { name, type, kind, place, lines } = resources[id];
  const title = button(name, () => select(id));
  return html("article", KINDS[kind][1], [
    html("h2", "", [title, html("span", "", [type]), html("span", "faint", [place ?? ""])]),
    block(lines),
    ...links("Needs", graph.above[id]),
    ...links("Needed by", graph.below[id]),
  ]);
}

function showMoreSteps() {
  for (const id of view.matches.slice(view.cards.size, view.cards.size + STEPS_AT_ONCE)) {
    view.cards.set(id, byId("steps").appendChild(card(id)));
  }
  byId("more").hidden = view.cards.size === view.matches.length;
  byId("more").textContent = `Show more (${view.matches.length - view.cards.size} left)`;
}

/**
 * Cuts the middle, since names often differ only at their ends.
 * @param {string} text
 */
function fitted(text) {
  const letters = [...text];
  if (letters.length <= BOX.letters) return text;
  return [...letters.slice(0, BOX.letters / 2), "…", ...letters.slice(1 - BOX.letters / 2)].join(
    "",
  );
}

/**
 * @param {Box} box
 * @param {string} role
 */
function node({ members, column, row }, role) {
  const { name, type, kind } = resources[members[0]];
  const [mark, tone] = KINDS[kind];
  const noun = type.slice(type.lastIndexOf(":") + 1);
  const isGroup = members.length > 1;
  const label = isGroup ? `${members.length} × ${noun}` : name;
  const transform = `translate(${column * BOX.across + 2} ${row * BOX.down + 2})`;
  const attributes = { class: `node ${tone} ${role}`, transform, tabindex: 0, role: "button" };
  const element = svg("g", attributes, [
    svg("title", {}, [`${label}\n${type}`]),
    svg("rect", { width: BOX.width, height: BOX.height, rx: isGroup ? 16 : 4 }),
    svg("text", { x: 9, y: 17 }, [fitted(label)]),
    svg("text", { x: 9, y: 32, class: "kind" }, [fitted(`${mark} ${kind} ${isGroup ? "" : noun}`)]),
  ]);
  const choose = () => (isGroup ? openUp(members) : select(members[0]));
  element.addEventListener("click", choose);
  element.addEventListener("keydown", (event) => {
    if (event instanceof KeyboardEvent && event.key === "Enter") choose();
  });
  return element;
}

/**
 * @param {Box} from
 * @param {Box} to
 * @param {boolean} isParent
 */
function edge(from, to, isParent) {
  const [x1, x2] = [from.column * BOX.across + BOX.width + 2, to.column * BOX.across + 2];
  const [y1, y2] = [from, to].map(({ row }) => row * BOX.down + BOX.height / 2 + 2);
  const bend = (BOX.across - BOX.width) / 2;
  // A line that passes a column keeps to the gap between two rows, and not behind a box.
  const gap = y1 + BOX.down / 2;
  const d =
    to.column - from.column > 1
      ? `M${x1} ${y1} C${x1 + bend} ${y1} ${x1 + bend} ${gap} ${x1 + 2 * bend} ${gap} ` +
        `H${x2 - 2 * bend} C${x2 - bend} ${gap} ${x2 - bend} ${y2} ${x2} ${y2}`
      : `M${x1} ${y1} C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
  const isSelected = [from, to].some(({ members }) => members[0] === view.selected);
  return svg("path", {
    class: `edge ${isParent ? "parent" : ""} ${isSelected ? "selected" : ""}`,
    d,
  });
}

function drawGraph() {
  const { selected, matches } = view;
  const around = graph.surroundings(matches);
  const isFocused = selected !== null && (around.size > Graph.MAX_APART || !around.has(selected));
  const scope = isFocused ? graph.lineage(selected) : around;
  const matching = new Set(matches);
  const role = (/** @type {number} */ id) =>
    id === selected ? "selected" : matching.has(id) ? "" : "beside";
  const boxes = graph.layOut(scope, role, isFocused ? [selected] : matches);
  const edges = boxes.flatMap((box) =>
    [...box.needs].map(([need, isParent]) => edge(need, box, isParent)),
  );
  const picture = byId("graph");
  picture.replaceChildren(svg("g", {}), ...boxes.map((box) => node(box, role(box.members[0]))));
  for (const path of edges) picture.firstChild?.appendChild(path);
  picture.setAttribute(
    "width",
    `${(Math.max(0, ...boxes.map((box) => box.column)) + 1) * BOX.across}`,
  );
  picture.setAttribute(
    "height",
    `${(Math.max(0, ...boxes.map((box) => box.row)) + 1) * BOX.down + 4}`,
  );
  const drawn = boxes.reduce((sum, box) => sum + box.members.length, 0);
  byId("caption").textContent = [
    isFocused ? `What ${resources[selected].name} needs, and what needs it.` : "",
    "A box needs those on its left; a dashed line comes from its parent.",
    drawn > boxes.length
      ? "Round boxes hold resources that are alike: click one to list them."
      : "",
    drawn < scope.size
      ? `${scope.size - drawn} more and their lines do not fit: filter, or select one.`
      : "",
  ].join(" ");
  byId("back").hidden = selected === null && view.opened === null;
}

/** @param {number} id */
function select(id) {
  view.selected = id;
  document.querySelector("article.selected")?.classList.remove("selected");
  byId("pinned").replaceChildren();
  const shown = view.cards.get(id) ?? byId("pinned").appendChild(card(id));
  shown.classList.add("selected");
  drawGraph();
  document.querySelector(".node.selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  shown.scrollIntoView({ block: "nearest" });
}

/** @param {number[] | null} ids */
function openUp(ids) {
  view.opened = ids && new Set(ids);
  filter();
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const found = gravestFirst.filter((id) => words.every((word) => searchable[id].includes(word)));
  view.matches = found.filter((id) => view.opened?.has(id) ?? view.kinds.has(resources[id].kind));
  view.selected = null;
  view.cards.clear();
  byId("pinned").replaceChildren();
  byId("steps").replaceChildren();
  const unticked = view.opened ? 0 : found.length - view.matches.length;
  byId("count").textContent =
    `${view.matches.length} of ${resources.length} resources` +
    (unticked > 0 ? `; ${unticked} more under the kinds that are not ticked` : "");
  showMoreSteps();
  drawGraph();
}

function offerKinds() {
  const hasNews = resources.some(({ kind }) => kind !== "unchanged");
  for (const [kind, [, tone]] of Object.entries(KINDS)) {
    const count = resources.filter((resource) => resource.kind === kind).length;
    if (count === 0) continue;
    const checked = kind !== "unchanged" || !hasNews;
    if (checked) view.kinds.add(kind);
    const box = Object.assign(document.createElement("input"), {
      type: "checkbox",
      name: kind,
      checked,
    });
    box.addEventListener("change", () => {
      view.kinds[box.checked ? "add" : "delete"](kind);
      openUp(null);
    });
    byId("kinds").append(html("label", tone, [box, ` ${kind} ${count}`]));
  }
}

function start() {
  document.title = plan.title;
  byId("title").textContent = plan.title;
  byId("title").classList.toggle("red", plan.failed);
  for (const [title, lines] of plan.sections) {
    const section = html("details", "", [html("summary", "", [title]), block(lines)]);
    section.toggleAttribute("open", true);
    byId("sections").append(section);
  }
  if (plan.notice) byId("sections").append(html("p", "caption", [plan.notice]));
  offerKinds();
  search.addEventListener("input", filter);
  byId("more").addEventListener("click", showMoreSteps);
  byId("back").addEventListener("click", () => openUp(null));
  filter();
}

start();
