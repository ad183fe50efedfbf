// Makes reports with the real binary, and opens them in one browser.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const PHONE = { viewport: { width: 320, height: 640 } };

const scratch = mkdtempSync(join(tmpdir(), "tfsleuth-browser-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export const testdata = (name) => fileURLToPath(new URL(`../../testdata/${name}`, import.meta.url));

/** A scratch folder that holds these files. What is not a string is written as JSON. */
export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, "input-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return folder;
}

/** Runs `tfsleuth ARGUMENTS` in `folder`, and returns the path of its report. */
export function written(folder, format, ...args) {
  const file = join(mkdtempSync(join(scratch, "report-")), `report.${format}`);
  const options = { cwd: folder, stdio: ["ignore", "ignore", "pipe"], encoding: "utf8" };
  const run = spawnSync(process.env.TFSLEUTH, [...args, "--format", format, "--output", file], options);
  assert.ok(existsSync(file), run.error ?? run.stderr);
  return file;
}

/** The address of an HTML report. */
export const report = (folder, ...args) => pathToFileURL(written(folder, "html", ...args)).href;

/** Opens a report for one test, which then fails on any request, error or dialog. */
export async function open(test, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, offline: true, ...options });
  const page = await context.newPage();
  const faults = [];
  const file = (address) => address.split("#")[0];
  page.on("request", (request) => file(request.url()) === file(url) || faults.push(`request: ${request.url()}`));
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`error: ${error.message}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** One fact of each problem on show, such as its cause. */
export const shown = (page, fact) =>
  page.locator(".problem").evaluateAll((problems, fact) => problems.map((it) => it.dataset[fact]), fact);

export const unfoldAll = (page) =>
  page.locator("details").evaluateAll((folds) => {
    for (const fold of folds) fold.open = true;
  });

export async function assertFitsWidth(page) {
  const [content, window] = await page.evaluate(() => [document.documentElement.scrollWidth, innerWidth]);
  assert.ok(content <= window, `the page is ${content}px wide in a window of ${window}px`);
}
