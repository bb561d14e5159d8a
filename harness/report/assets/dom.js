"use strict";
// The building blocks of every page. Text only ever enters the page as text nodes, never as markup.

const readBlock = (id) => JSON.parse(document.getElementById(id).textContent);
const data = readBlock("data");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const s = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const fixed = (value, digits = 3) => (value == null ? "–" : value.toFixed(digits));
const signed = (value) => (value > 0 ? "+" : "") + fixed(value);
const whole = (value) => (value == null ? "–" : value.toLocaleString("en"));
const percent = (value) => (value == null ? "–" : `${Math.round(100 * value)}%`);
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const spaced = (key) => key.replaceAll("_", " ");

/** Gives the address of the filtered post list. Figures use links so that Back and Tab work. */
const postsAt = (filters) =>
  "#posts?" + new URLSearchParams(Object.entries(filters).filter(([, v]) => v != null && v !== ""));
const link = (text, filters) => h("a", { href: postsAt(filters) }, text);

/** Columns are [heading, row => content, isNumber]. */
function table(columns, rows) {
  if (!rows.length) return h("p", { class: "soft" }, "None.");
  const kind = (isNumber) => (isNumber ? "number" : null);
  const head = columns.map(([name, , n]) => h("th", { scope: "col", class: kind(n) }, name));
  const body = rows.map((row) =>
    h("tr", {}, columns.map(([, content, n]) => h("td", { class: kind(n) }, content(row)))));
  return h("div", { class: "scroll" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** Content is built when it is first opened. */
function folded(title, build, attributes = { class: "card" }) {
  const box = h("details", attributes, h("summary", {}, title));
  box.addEventListener("toggle", () => fill(box, {}, [build()]), { once: true });
  return box;
}

function figure(title, caption, drawing) {
  const drawn = drawing instanceof SVGElement;
  if (drawn) drawing.setAttribute("aria-label", title);
  const save = { onclick: () => saveSvg(drawing, title), "aria-label": `Save ${title} as SVG` };
  return h("figure", {},
    h("figcaption", {},
      h("div", {}, h("h3", {}, title), h("p", { class: "soft" }, caption)),
      drawn && h("button", save, "Save SVG")),
    drawing);
}

function saveSvg(drawing, title) {
  const copy = drawing.cloneNode(true);
  copy.querySelectorAll("a").forEach((anchor) => anchor.removeAttribute("href"));
  if (data.signature) copy.prepend(s("desc", {}, data.signature));
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  h("a", { href: URL.createObjectURL(file), download: `${name}.svg` }).click();
}

const section = (id, title, ...content) =>
  h("section", {}, h("h2", { id, tabindex: -1 }, title), content);

const navigation = (places) =>
  h("nav", { "aria-label": "Sections" },
    h("div", {}, Object.entries(places).map(([id, name]) => h("a", { href: `#${id}` }, name))));

const choice = (name, options) =>
  h("select", { name }, options.map(([value, text]) => h("option", { value }, text)));

/** Makes a drop-down list of `options`, and shows `build(n)` below it for the chosen one. */
function chooser(label, name, options, build) {
  const select = choice(name, options.map((text, n) => [n, text]));
  const holder = h("div", { id: name && `${name}-list` }, build(0));
  select.addEventListener("change", () => holder.replaceChildren(build(select.value)));
  return [h("div", { class: "bar" }, h("label", {}, label, select)), holder];
}

/** Makes a form whose state lives in the address, over a list shown one page at a time.
 *  `find(state)` returns { items, summary }, and `draw(item, state)` one of the items. */
function postList({ fields, defaults, find, draw, legend, pageSize = 12 }) {
  const form = h("form", { class: "filters", onsubmit: (event) => event.preventDefault() },
    Object.entries(fields).map(([label, field]) => h("label", {}, label, field)),
    h("button", { type: "button", onclick: () => go({ system: state.system }) }, "Clear filters"));
  const count = h("p", { role: "status", id: "count" });
  const list = h("div", { id: "list" });
  const turn = (step) => () => {
    page += step;
    paint();
    document.getElementById("posts").scrollIntoView();
  };
  const previous = h("button", { onclick: turn(-1) }, "Previous");
  const next = h("button", { onclick: turn(1) }, "Next");
  const position = h("span", { class: "soft" });
  let state, items, page;

  function paint() {
    const pages = Math.max(1, Math.ceil(items.length / pageSize));
    position.textContent = `Page ${whole(page + 1)} of ${whole(pages)}`;
    previous.disabled = page === 0;
    next.disabled = page + 1 === pages;
    const shown = items.slice(page * pageSize, (page + 1) * pageSize);
    list.replaceChildren(...shown.map((item) => draw(item, state)));
  }
  function show(filters) {
    state = { ...defaults, ...Object.fromEntries(Object.entries(filters).filter(([, v]) => v)) };
    for (const field of form.elements) {
      const value = state[field.name] ?? "";
      if (field.name && field.value !== value) field.value = value;
    }
    ({ items, summary: count.textContent } = find(state));
    page = 0;
    paint();
  }
  function go(filters) {
    history.replaceState(null, "", postsAt(filters));
    show(filters);
  }
  function follow() {
    const [place, query] = location.hash.split("?");
    const wanted = place === "#posts" && query != null;
    if (wanted || !state) show(wanted ? Object.fromEntries(new URLSearchParams(query)) : {});
    if (wanted) {
      document.getElementById("posts").focus({ preventScroll: true });
      document.getElementById("posts").scrollIntoView();
    }
  }
  form.addEventListener("input", () => go({ ...state, ...Object.fromEntries(new FormData(form)) }));
  addEventListener("hashchange", follow);
  // Following the link that is already in the address changes no hash.
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") === location.hash) follow();
  });
  queueMicrotask(follow);
  return [
    form,
    h("div", { class: "bar" }, count, legend),
    list,
    h("div", { class: "bar" }, previous, position, next),
  ];
}
