// Very large reports stay quick and whole.

import assert from "node:assert/strict";
import { test } from "node:test";
import { chain, plan, replaced, times } from "./plans.js";
import { PHONE, assertFitsWidth, folderWith, open, report, shown } from "./support.js";

// Of processor time, which a busy machine does not stretch as it does the clock.
const MOST_MILLISECONDS = 8000;
const spent = new WeakMap();

/** Measures a page's process from the last measure to the frame after `action`, which returns the page. */
async function timed(t, name, action) {
  const page = await action();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const { metrics } = await session.send("Performance.getMetrics");
  const total = Math.round(1000 * metrics.find((metric) => metric.name === "ProcessTime").value);
  const taken = total - (spent.get(page) ?? 0);
  spent.set(page, total);
  t.diagnostic(`${name}: ${taken} ms`);
  assert.ok(taken > 0 && taken < MOST_MILLISECONDS, `${name} took ${taken} ms`);
  return page;
}

const search = (t, page, words) => timed(t, `search for "${words}"`, () => page.getByRole("searchbox").fill(words).then(() => page));
const explained = (plan) => report(folderWith({ "plan.json": plan }), "explain", "plan.json");

test("10,000 unlike problems", async (t) => {
  const url = explained(plan(times(10_000, (n) => replaced(`example_t${n}`, "a", `old-${n}`, `new-${n}`))));
  const page = await timed(t, "open", () => open(t, url));
  assert.equal(await page.getByRole("status").innerText(), "10000 problems, the first 100 shown");
  assert.ok((await page.locator("*").count()) < 10_000, "only the first problems are built");
  await page.locator("#problem-100 > summary").press("j");
  assert.equal(await page.locator("#problem-101 > summary:focus").count(), 1);
  await search(t, page, "new-9999");
  assert.deepEqual(await page.locator("h2 .address").allInnerTexts(), ["example_t9999.a"]);
  await search(t, page, "example");
  assert.equal(await page.locator(".problem").count(), 100);
});

test("one problem at 10,000 objects", async (t) => {
  const url = explained(plan(times(10_000, (n) => replaced("example_disk", `d${n}`, `old-${n}`, "new"))));
  const page = await timed(t, "open", () => open(t, url));
  await search(t, page, "example_disk.d9999");
  assert.match(await page.locator(".others > li:not([hidden])").innerText(), /old-9999/);
  await search(t, page, "");
  assert.equal(await page.locator(".others > li:not([hidden])").count(), 9999);
});

test("a chain of 10,000 replacements", async (t) => {
  const url = explained(chain(10_000, (n) => Math.floor((n - 1) / 20)));
  const page = await timed(t, "open", () => open(t, url));
  await search(t, page, "example_step.n10000");
  const steps = page.locator(".chain li:not([hidden]) > .branch > .node > .address");
  assert.deepEqual(await steps.allTextContents(), [0, 1, 24, 499, 10_000].map((n) => `example_step.n${n}`));
  assert.ok(await steps.last().isVisible());
  await search(t, page, "");
  assert.equal(await steps.count(), 10_001);
});

test("500 workspaces", async (t) => {
  const files = times(500, (n) => [`w${n}/plan.json`, plan([replaced("example_disk", `d${n}`, "old", "new")])]);
  const url = report(folderWith(Object.fromEntries(files)), "explain", ...files.map(([name]) => name));
  const page = await timed(t, "open", () => open(t, url, PHONE));
  await page.getByText("490 more").click();
  await timed(t, "filter", () => page.getByRole("link", { name: "w499" }).click().then(() => page));
  assert.match((await shown(page, "workspace")).join(), /^w499[^,]*$/);
  await assertFitsWidth(page);
});
