// A patch leaves the page byte for byte.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { open, report, testdata } from "./support.js";

const folder = testdata("core-index-shift-crlf");
const url = report(folder, "explain", "plan.json", "config");
const made = execFileSync(process.env.TFSLEUTH, ["fix", "plan.json", "config", "--unsafe"], {
  cwd: folder,
  encoding: "utf8",
  stdio: ["ignore", "pipe", "ignore"],
});

async function openPatch(t, prepare = () => {}) {
  const page = await open(t, url, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.evaluate(prepare);
  await page.getByRole("link", { name: "Get the patch" }).first().click();
  return page;
}

const refuse = () => {
  navigator.clipboard.writeText = () => Promise.reject(new Error("a sandboxed frame"));
};

for (const [way, prepare] of [["the clipboard", undefined], ["a selection, where the clipboard is refused", refuse]]) {
  test(`Copy gives what fix prints, through ${way}`, async (t) => {
    const page = await openPatch(t, prepare);
    await page.locator("#patch-1").getByRole("button", { name: "Copy" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    assert.match(made, /\r\n/);
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), made);
  });
}

test("Save gives it as a file", async (t) => {
  const page = await openPatch(t);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Save" }).click()]);
  assert.equal(readFileSync(await download.path(), "utf8"), made);
});
