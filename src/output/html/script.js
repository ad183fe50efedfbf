// Search, filters and keys. The report is whole without this file, which only chooses what to show.

const byId = (id) => document.getElementById(id);
const form = byId("filters");
const list = byId("problems");
const bar = byId("status");
const decoded = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(code));
// Lower case of the same length, so that a place in it is a place in the original.
const folded = (text) => text.replaceAll("\u0130", "i").toLowerCase();
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** The folds that the search opened, and that close again when it changes. */
const revealed = new Set();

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
    this.#text ??= folded(this.#markup ? decoded(this.#markup.replace(/<[^>]*>/g, "")) : this.#element.textContent);
    return this.#text;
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
  values(name) {
    return name === "workspace" ? [this.facts[name]] : (this.facts[name]?.split(" ") ?? []);
  }

  fits(chosen) {
    return chosen.every(({ name, value }) => this.values(name).includes(value));
  }
}

class Report {
  problems = Array.from(list.children, (element) => new Problem(element));
  fields = Array.from(form.querySelectorAll("[name]"));
  page = Number(list.dataset.page);
  matching = [];
  chosen = [];
  words = [];
  /** What "Open all" or "Close all" last asked for, and the problems that have followed it. */
  folding = null;

  get isFiltered() {
    return this.chosen.length > 0 || this.words.length > 0;
  }

  /** Shows the first problems that the form asks for. */
  filter(atLeast = 0) {
    // A reader who clears the filters from inside a problem stays there.
    const focused = document.activeElement;
    for (const fold of revealed) fold.open = fold.contains(focused);
    revealed.clear();
    this.chosen = this.fields.filter((field) => field.name !== "q" && field.value);
    this.words = folded(form.elements.q.value).split(/\s+/).filter(Boolean);
    const found = this.problems.filter((problem) => this.words.every((word) => problem.text.includes(word)));
    this.matching = found.filter((problem) => problem.fits(this.chosen));
    byId("clear").hidden = !bar.classList.toggle("filtered", this.isFiltered);
    recount(found, this.chosen);
    const held = this.matching.findIndex((problem) => problem.holds(focused));
    list.replaceChildren();
    this.extend(Math.max(this.page, atLeast, held + 1));
    if (held >= 0) focused.focus();
  }

  /** Shows up to `count` more of the matching problems. */
  extend(count) {
    const start = list.childElementCount;
    for (const problem of this.matching.slice(start, start + count)) list.append(problem.element);
    this.followFolding();
    const [shown, matching] = [list.childElementCount, this.matching.length];
    byId("count").textContent = this.tally() + (shown < matching ? `, the first ${shown} shown` : "");
    byId("more").hidden = shown === matching;
    byId("more").textContent = `Show ${Math.min(this.page, matching - shown)} more`;
    for (const problem of list.children) narrowLists(problem, this.words);
    highlight(this.words, matching <= 5);
  }

  tally() {
    if (!this.isFiltered) {
      const notes = this.problems.filter((problem) => problem.facts.severity === "note").length;
      const parts = [[this.problems.length - notes, "problem"], [notes, "note"]];
      return parts.filter(([count]) => count).map((part) => counted(...part)).join(" and ");
    }
    const named = (field) => `${field.name === "workspace" ? "in" : `with ${field.name}`} ${field.selectedOptions[0].text}`;
    const terms = [...(this.words.length ? [`for “${form.elements.q.value.trim()}”`] : []), ...this.chosen.map(named)];
    return `${this.matching.length ? `${this.matching.length} of ${this.problems.length}` : "Nothing"} ${terms.join(" ")}`;
  }

  foldAll(open) {
    this.folding = { open, done: new WeakSet() };
    revealed.clear();
    this.followFolding();
  }

  followFolding() {
    for (const problem of this.folding ? list.children : []) {
      if (!this.folding.done.has(problem)) problem.open = this.folding.open;
      this.folding.done.add(problem);
    }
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

  /** Follows the address bar: `#cause=tainted&q=web`, `#problem-7` or `#patch-2`. */
  restore() {
    const wanted = location.hash.slice(1);
    const number = Number(/^problem-(\d+)$/.exec(wanted)?.[1] ?? 0);
    const chosen = new URLSearchParams(wanted);
    const isPatch = /^patch-\d+$/.test(wanted);
    for (const field of isPatch ? [] : this.fields) choose(field, chosen.get(field.name) ?? "");
    this.filter(isPatch ? list.childElementCount : number);
    const target = isPatch ? byId(wanted) : list.children[number - 1];
    if (target) {
      target.open = true;
      goTo(target);
    } else if (this.isFiltered) {
      this.showMatch();
    }
  }

  /** Scrolls to the first result; where the search is for an address, to that object. */
  showMatch() {
    const isAsked = (name) => folded(name.textContent) === folded(form.elements.q.value.trim());
    const named = (selector) => Array.from(list.querySelectorAll(selector)).find(isAsked);
    const object = named("h2 .address") ?? named(".address");
    if (object) unfoldTo(object);
    (object?.closest(".problem") ?? list).scrollIntoView();
    if (object && object.getBoundingClientRect().bottom > innerHeight) object.scrollIntoView({ block: "center" });
  }

  /** Moves the focus to the next or the previous problem. */
  step(by) {
    const at = Array.prototype.indexOf.call(list.children, document.activeElement.closest(".problem"));
    if (at + by === list.childElementCount) this.extend(this.page);
    const next = list.children[Math.max(at + by, 0)];
    if (next) goTo(next);
  }
}

function goTo(fold) {
  fold.firstElementChild.focus({ preventScroll: true });
  fold.scrollIntoView();
}

/** A link may name what this report does not have. Dropping that filter would show another object. */
function choose(field, value) {
  field.value = value;
  if (field.value === value || field.localName !== "select") return;
  field.add(new Option(`${value} (not in this report)`, value, false, true));
  field.hidden = false;
}

/** Each table of the overview counts what the search and the other tables' filters leave. */
function recount(found, chosen) {
  const tables = new Map();
  const countsOf = (name) => {
    const counts = new Map();
    const others = chosen.filter((field) => field.name !== name);
    for (const problem of found.filter((problem) => problem.fits(others))) {
      for (const value of problem.values(name)) {
        const [problems, destroyed] = counts.get(value) ?? [0, 0];
        counts.set(value, [problems + 1, destroyed + Number(problem.facts.destroyed)]);
      }
    }
    return counts;
  };
  for (const link of document.querySelectorAll("[data-filter]")) {
    const { filter, value } = link.dataset;
    if (!tables.has(filter)) tables.set(filter, countsOf(filter));
    const counts = tables.get(filter).get(value) ?? [0, 0];
    const row = link.closest("tr");
    for (const [at, cell] of row.querySelectorAll("td").entries()) cell.textContent = counts[at];
    row.classList.toggle("none", !counts[0]);
    link.ariaCurrent = form.elements[filter].value === value ? "true" : null;
  }
}

/** An item of a long list need not repeat the words that its problem has for all of them. */
function narrowLists(problem, words) {
  const lists = problem.querySelectorAll(".long");
  if (!lists.length) return;
  const outside = (node) => (node.matches?.(".long") ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
  const walker = document.createTreeWalker(problem, NodeFilter.SHOW_ALL, outside);
  let shared = "";
  while (walker.nextNode()) shared += walker.currentNode.nodeValue ?? "";
  const own = words.filter((word) => !folded(shared).includes(word));
  for (const long of lists) narrow(long, own.length ? own : words);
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

/** A long list that the search did not narrow stays folded. */
function unfoldTo(element) {
  const start = element.closest(".long:not(.narrowed)") ? element.closest(".problem") : element;
  for (let fold = start.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    const showsAnyway = fold.matches(".node") && fold.firstElementChild.contains(element);
    if (fold.open || showsAnyway) continue;
    fold.open = true;
    revealed.add(fold);
  }
}

/** Returns what the button says next. A sandboxed frame has no clipboard, but may still copy a selection. */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text.textContent);
    return "Copied";
  } catch {
    getSelection().selectAllChildren(text);
    // A selection alone would lose a patch's carriage returns and its last line end.
    text.oncopy = (event) => {
      event.clipboardData.setData("text/plain", text.textContent);
      event.preventDefault();
    };
    const done = document.execCommand("copy");
    text.oncopy = null;
    return done ? "Copied" : "Selected: copy it by hand";
  }
}

/** Its words are not text of the page, so that the search does not find them. */
function control(tag, words, properties) {
  const element = Object.assign(document.createElement(tag), { className: "copy", ariaLabel: words, ...properties });
  element.dataset.says = words;
  return element;
}

/** Gives the commands and patches that a fold has just shown a way to take them along. */
function addCopyButtons(fold) {
  for (const text of fold.querySelectorAll(".paste > pre:last-child")) {
    const button = control("button", "Copy", { type: "button" });
    const say = (words) => {
      button.ariaLabel = words;
      button.dataset.says = words;
    };
    button.onclick = () => copy(text).then(say);
    button.onblur = () => say("Copy");
    text.after(button);
    // A clipboard or a terminal may change line ends, and a file keeps them.
    const download = text.parentElement.dataset.file;
    if (download) button.after(control("a", "Save", { download, href: URL.createObjectURL(new Blob([text.textContent])) }));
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
  form.oninput = () => report.changed();
  form.onsubmit = (event) => event.preventDefault();
  byId("unfold").onclick = () => report.foldAll(true);
  byId("fold").onclick = () => report.foldAll(false);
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
  // A second click on a link changes no address.
  document.addEventListener("click", (event) => {
    if (!event.defaultPrevented && event.target.closest("a[href^='#']")?.hash === location.hash) report.restore();
  });
  for (const part of [form, bar, byId("keys")]) part.hidden = false;
  byId("blocked")?.remove();
  report.restore();
}

if (form) start();
document.addEventListener("toggle", (event) => event.target.open && addCopyButtons(event.target), true);
document.querySelectorAll("details[open]").forEach(addCopyButtons);
