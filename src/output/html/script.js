// Search, filters and keys. The report is whole without this file, which only chooses what to show.
"use strict";

const byId = (id) => document.getElementById(id);
const form = byId("filters");
const list = byId("problems");
const decoded = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(code));
// Lower case of the same length, so that a place in it is a place in the original.
const folded = (text) => text.replaceAll("\u0130", "i").toLowerCase();

/** A problem. One that came inside <noscript> stays as its markup until it is shown. */
class Problem {
  #element;
  #markup;
  #text;

  constructor(element) {
    if (element.localName === "noscript") this.#markup = element.textContent;
    else this.#element = element;
    this.facts = this.#element ? { ...element.dataset } : Problem.#factsIn(this.#markup);
  }

  // The program wrote this markup, and escaped every <, > and " that is text.
  static #factsIn(markup) {
    const found = markup.slice(0, markup.indexOf(">")).matchAll(/ data-(\w+)="([^"]*)"/g);
    return Object.fromEntries(Array.from(found, ([, name, value]) => [name, decoded(value)]));
  }

  get text() {
    return (this.#text ??= folded(this.#markup ? decoded(this.#markup.replace(/<[^>]*>/g, "")) : this.#element.textContent));
  }

  get element() {
    if (!this.#element) {
      const template = document.createElement("template");
      template.innerHTML = this.#markup;
      this.#element = template.content.firstElementChild;
    }
    return this.#element;
  }

  holds(node) {
    return this.#element?.contains(node);
  }

  /** Only a workspace's name can hold a space; the other facts are lists of words. */
  has(name, value) {
    return name === "workspace" ? this.facts[name] === value : this.facts[name].split(" ").includes(value);
  }
}

class Report {
  problems = Array.from(list.children, (element) => new Problem(element));
  fields = Array.from(form.querySelectorAll("[name]"));
  page = Number(list.dataset.page);
  matching = [];
  words = [];

  /** Shows the first problems that the form asks for. */
  filter(atLeast = 0) {
    const chosen = this.fields.filter((field) => field.name !== "q" && field.value);
    this.words = folded(form.elements.q.value).split(/\s+/).filter(Boolean);
    this.matching = this.problems.filter(
      (problem) =>
        chosen.every(({ name, value }) => problem.has(name, value)) &&
        this.words.every((word) => problem.text.includes(word)),
    );
    byId("clear").hidden = !chosen.length && !this.words.length;
    for (const link of document.querySelectorAll("[data-filter]")) {
      link.ariaCurrent = form.elements[link.dataset.filter].value === link.dataset.value ? "true" : null;
    }
    // A reader who clears the filters from inside a problem stays there.
    const focused = document.activeElement;
    const held = this.matching.findIndex((problem) => problem.holds(focused));
    list.replaceChildren();
    this.extend(Math.max(this.page, atLeast, held + 1));
    if (held >= 0) focused.focus();
  }

  /** Shows up to `count` more of the matching problems. */
  extend(count) {
    const start = list.childElementCount;
    for (const problem of this.matching.slice(start, start + count)) list.append(problem.element);
    const [shown, matching, all] = [list.childElementCount, this.matching.length, this.problems.length];
    const total = matching === all ? `${all} listed` : `${matching || "None"} of ${all} match`;
    byId("count").textContent = shown < matching ? `${total}, the first ${shown} shown` : total;
    byId("more").hidden = shown === matching;
    byId("more").textContent = `Show ${Math.min(this.page, matching - shown)} more`;
    list.querySelectorAll(".long").forEach((long) => narrow(long, this.words));
    highlight(this.words, matching <= 5);
  }

  /** Filters, and keeps the choice in the address bar, so that a view can be sent to someone. */
  changed() {
    this.filter();
    const chosen = this.fields.filter((field) => field.value).map((field) => [field.name, field.value]);
    try {
      history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
    } catch {
      // A sandboxed frame, as CI systems show artifacts in, may not change its address.
    }
  }

  clear() {
    form.reset();
    this.changed();
  }

  /** Follows the address bar: `#cause=tainted&q=web`, or `#problem-7`. */
  restore() {
    const wanted = location.hash.slice(1);
    const number = Number(/^problem-(\d+)$/.exec(wanted)?.[1] ?? 0);
    const chosen = new URLSearchParams(wanted);
    for (const field of this.fields) {
      field.value = chosen.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
    this.filter(number);
    const target = list.children[number - 1];
    if (target) {
      target.open = true;
      target.firstElementChild.focus();
    }
  }

  /** Moves the focus to the next or the previous problem. */
  step(by) {
    const at = Array.prototype.indexOf.call(list.children, document.activeElement.closest(".problem"));
    if (at + by === list.childElementCount) this.extend(this.page);
    list.children[Math.max(at + by, 0)]?.firstElementChild.focus();
  }
}

/** Where some items of a long list have all the words, hides the rest. A tree keeps the way to them. */
function narrow(long, words) {
  if (!words.length && !long.matches(".narrowed")) return;
  const items = Array.from(long.querySelectorAll(":scope > li, .branch > ul > li"));
  const matches = (item) => {
    const text = folded(item.textContent);
    return words.every((word) => text.includes(word));
  };
  const kept = new Set(items.filter(matches));
  const narrowed = long.classList.toggle("narrowed", kept.size > 0 && kept.size < items.length);
  const ended = new Set();
  for (const item of items.reverse()) {
    item.hidden = narrowed && !kept.has(item);
    item.classList.toggle("last", narrowed && !ended.has(item.parentNode));
    if (!item.hidden) ended.add(item.parentNode);
  }
}

/** The first few places where `word` stands in an element. One can span several text nodes. */
function* places(element, word) {
  const text = folded(element.textContent);
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let [node, passed] = [walker.nextNode(), 0];
  const seek = (offset) => {
    while (passed + node.length <= offset) [passed, node] = [passed + node.length, walker.nextNode()];
    return offset - passed;
  };
  for (let at = text.indexOf(word), left = 20; at >= 0 && left--; at = text.indexOf(word, at + word.length)) {
    const startOffset = seek(at);
    const startContainer = node;
    const endOffset = seek(at + word.length - 1) + 1;
    yield new StaticRange({ startContainer, startOffset, endContainer: node, endOffset });
  }
}

/** Marks the searched words. With `reveal`, also opens each problem down to its first match. */
function highlight(words, reveal) {
  const ranges = [];
  for (const problem of list.children) {
    for (const word of words) {
      const found = [...places(problem, word)];
      ranges.push(...found);
      if (reveal && found.length) unfoldTo(found[0].startContainer.parentElement);
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}

function unfoldTo(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    const showsAnyway = fold.matches(".node") && fold.firstElementChild.contains(element);
    fold.open ||= !showsAnyway;
  }
}

/** Gives the commands and patches that a fold has just shown a button that copies them. */
function addCopyButtons(fold) {
  if (!navigator.clipboard) return;
  for (const text of fold.querySelectorAll(".paste > pre:last-child")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "copy" });
    const say = (state) => (button.dataset.says = button.ariaLabel = state);
    say("Copy");
    button.onclick = () =>
      navigator.clipboard.writeText(text.textContent).then(() => say("Copied"), () => say("Not copied"));
    button.onblur = () => say("Copy");
    text.after(button);
  }
}

function onKey(report, event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const typing = event.target.matches("input, select");
  if (event.key === "Escape") report.clear();
  else if (event.key === "Enter" && event.target === form.elements.q) report.step(1);
  else if (event.key === "/" && !typing) form.elements.q.focus();
  else if (event.key === "j" && !typing) report.step(1);
  else if (event.key === "k" && !typing) report.step(-1);
  else return;
  event.preventDefault();
}

function onOverviewClick(report, event) {
  const link = event.target.closest("[data-filter]");
  if (!link) return;
  event.preventDefault();
  const field = form.elements[link.dataset.filter];
  field.value = field.value === link.dataset.value ? "" : link.dataset.value;
  report.changed();
  form.scrollIntoView({ block: "nearest" });
}

function start() {
  const report = new Report();
  const foldAll = (open) => Array.from(list.children).forEach((problem) => (problem.open = open));
  form.oninput = () => report.changed();
  form.onsubmit = (event) => event.preventDefault();
  byId("unfold").onclick = () => foldAll(true);
  byId("fold").onclick = () => foldAll(false);
  byId("clear").onclick = () => {
    report.clear();
    form.elements.q.focus();
  };
  byId("more").onclick = () => {
    const next = list.childElementCount;
    report.extend(report.page);
    list.children[next].firstElementChild.focus();
  };
  document.querySelector(".skip").onclick = (event) => {
    event.preventDefault();
    report.step(1);
  };
  document.querySelector("nav").onclick = (event) => onOverviewClick(report, event);
  document.onkeydown = (event) => onKey(report, event);
  window.onhashchange = () => report.restore();
  form.hidden = byId("keys").hidden = false;
  byId("blocked")?.remove();
  report.restore();
}

if (form) start();
document.addEventListener("toggle", (event) => event.target.open && addCopyButtons(event.target), true);
document.querySelectorAll("details[open]").forEach(addCopyButtons);
