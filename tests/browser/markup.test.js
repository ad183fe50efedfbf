// What users wrote stays text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { plan, replaced, times } from "./plans.js";
import { folderWith, open, report } from "./support.js";

const MARKUP = "</noscript></script><img class=planted src=x onerror=alert(1)>'&amp;";
const WORKSPACE = "'><b class=planted>\" data-cause=\"x &lt;";

const keyed = (change) => ({ ...change, index: MARKUP, address: `${change.address}["${MARKUP}"]` });
const folder = folderWith({
  [`${WORKSPACE}/plan.json`]: plan(times(150, (n) => keyed(replaced(`example_t${n}`, "a", "old", MARKUP)))),
  "other/plan.json": plan([replaced("example_other", "a", "old", "new")]),
});
const url = report(folder, "check", `${WORKSPACE}/plan.json`, "other/plan.json");

test("markup in a key, a value and a file name stays text, also in problems shown later", async (t) => {
  const page = await open(t, url);
  await page.getByRole("link", { name: WORKSPACE }).click();
  await page.getByRole("searchbox").fill(MARKUP);
  await page.getByRole("button", { name: "Show 50 more" }).click();
  assert.equal(await page.locator("h2", { hasText: MARKUP }).count(), 150);
  assert.equal(await page.locator(".views dd", { hasText: MARKUP }).count(), 150);
  assert.equal(await page.locator(".planted").count(), 0);
});

test("without JavaScript it stays text too, and no problem is left out", async (t) => {
  const page = await open(t, url, { javaScriptEnabled: false });
  assert.equal(await page.locator(".problem").count(), 151);
  assert.equal(await page.locator(".planted").count(), 0);
  assert.equal(await page.locator("#blocked").isVisible(), false);
});

test("the page's policy refuses any script but its own", async (t) => {
  const page = await open(t, url);
  page.removeAllListeners("console");
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
    return "ran" in window;
  });
  assert.equal(ran, false);
});
