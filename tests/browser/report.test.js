// Reports of real plans, used as a reader would.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { chain, drifted, plan, replaced } from "./plans.js";
import { PHONE, assertFitsWidth, folderWith, open, report, shown, testdata, unfoldAll, written } from "./support.js";

const estate = report(testdata("aws-estate-five-problems"), "explain", "plan.json", "config");
const drift = report(testdata("aws-estate-five-problems"), "drift", "plan.json", "config");
const vpc = report(testdata("aws-upstream-vpc-chain"), "check", "plan.json", "config");
const disk = (zone) => `variable "zone" {\n  default = "${zone}"\n}\nresource "example_disk" "a" {\n  zone = var.zone\n}\n`;
const edited = folderWith({
  "plan.json": plan([replaced("example_disk", "a", "east", "west")]),
  "now/main.tf": disk("west"),
  "was/main.tf": disk("east"),
});
const blamed = report(edited, "check", "plan.json", "now", "--base", "was");
const compared = report(testdata("proxmox-import-lost-blocks"), "compare", "plan.json", "config", "debug.log");
const ROOT = 'terraform {\n  backend "local" {}\n}\n';
const CAUSES = ["address-change", "import-gap", "outside-delete", "reordered", "unstable-value"];

const causes = async (page) => [...new Set(await shown(page, "cause"))].sort();
const focused = (page) => page.evaluate(() => document.activeElement.closest(".problem")?.id ?? document.activeElement.name);

test("the verdict comes first, and every problem is there", async (t) => {
  const page = await open(t, estate);
  assert.match(await page.locator("h1").innerText(), /6 objects will be destroyed/);
  assert.deepEqual(await causes(page), CAUSES);
});

test("search keeps what has every word, opens it and marks the words", async (t) => {
  const page = await open(t, estate);
  await page.getByRole("button", { name: "Close all" }).click();
  await page.getByRole("searchbox").fill("NETWORK.aws_vpc_dhcp  domain_name_servers");
  assert.deepEqual(await causes(page), ["reordered"]);
  assert.ok(await page.locator(".why").isVisible());
  const marked = await page.evaluate(() =>
    Array.from(CSS.highlights.get("found"), (found) => {
      const range = new Range();
      range.setStart(found.startContainer, found.startOffset);
      range.setEnd(found.endContainer, found.endOffset);
      return range.toString();
    }),
  );
  assert.deepEqual([...new Set(marked)], ["network.aws_vpc_dhcp", "domain_name_servers"]);

  await page.getByRole("searchbox").fill("no such words");
  assert.deepEqual(await causes(page), []);
  assert.match(await page.getByRole("status").innerText(), /^Nothing for “no such words”$/);
  await page.getByRole("button", { name: "Clear filters" }).click();
  assert.deepEqual(await causes(page), CAUSES);
});

test("the overview filters, and the address keeps the filter", async (t) => {
  const page = await open(t, estate);
  await page.getByRole("link", { name: "import-gap" }).click();
  assert.deepEqual(await causes(page), ["import-gap"]);
  assert.equal(await page.getByLabel("Filter by cause").inputValue(), "import-gap");
  await page.reload();
  assert.deepEqual(await causes(page), ["import-gap"]);
  await page.getByRole("link", { name: "import-gap" }).click();
  assert.deepEqual(await causes(page), CAUSES);
});

test("filters by severity and workspace narrow each other", async (t) => {
  const folder = folderWith({
    "live/plan.json": plan([replaced("example_disk", "a", "x", "y"), replaced("terraform_data", "b", "x", "y")]),
    "test/plan.json": plan([replaced("example_disk", "c", "x", "y")]),
  });
  const page = await open(t, report(folder, "explain", "live/plan.json", "test/plan.json"));
  const addresses = () => page.locator("h2 .address").allInnerTexts();
  await page.getByLabel("Filter by severity").selectOption("error");
  assert.deepEqual(await addresses(), ["example_disk.a", "example_disk.c"]);
  await page.getByRole("link", { name: "live" }).click();
  assert.deepEqual(await addresses(), ["example_disk.a"]);
});

test("drift tells new from known, and a broken workspace from a clean one", async (t) => {
  const earlier = folderWith({ "live/plan.json": drifted("known", "gone"), "live/main.tf": ROOT });
  const baseline = written(earlier, "json", "drift", "--recursive", ".");
  const folder = folderWith({
    "live/plan.json": drifted("known", "fresh"),
    "clean/plan.json": drifted(),
    "torn/plan.json": JSON.stringify(drifted("a")).slice(0, -30),
    "live/main.tf": ROOT,
    "clean/main.tf": ROOT,
    "torn/main.tf": ROOT,
  });
  const page = await open(t, report(folder, "drift", "--recursive", ".", "--baseline", baseline));
  assert.deepEqual(await shown(page, "workspace"), ["live", "torn", "live"]);
  assert.deepEqual(await shown(page, "status"), ["new", "new", "unchanged"]);
  assert.match(await page.locator("header.error").innerText(), /Broken workspaces\s+torn/);
  assert.deepEqual(await page.locator("table", { hasText: "By workspace" }).locator("tbody th").allInnerTexts(), ["live drift", "torn broken", "clean"]);
  await page.getByRole("link", { name: "new" }).click();
  assert.deepEqual(await page.locator("h2 .address").allInnerTexts(), ["example_disk.fresh"]);
  await page.getByText("Resolved since").click();
  assert.ok(await page.getByText("example_disk.gone").isVisible());
});

test("the keyboard reaches, opens, searches and clears", async (t) => {
  const page = await open(t, estate);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Enter");
  assert.equal(await focused(page), "problem-1");
  await press("j", "j", "k", "Enter");
  assert.equal(await focused(page), "problem-2");
  assert.deepEqual(await page.locator(".problem:not([open])").evaluateAll((all) => all.map((it) => it.id)), ["problem-2"]);
  await press("/");
  await page.keyboard.type("key_pair");
  assert.equal(await focused(page), "q");
  assert.deepEqual(await causes(page), ["import-gap"]);
  await press("Enter");
  const found = await focused(page);
  assert.match(found, /^problem-/);
  await press("Escape");
  assert.deepEqual(await causes(page), CAUSES);
  assert.equal(await focused(page), found);
});

test("a chain is a tree whose lines name the attributes", async (t) => {
  const page = await open(t, vpc);
  const last = page.locator(".chain .node", { hasText: /^module.proxy\["a"\].aws_ec2_tag.name/ });
  const lines = await last.locator("xpath=ancestor::li/span/code").allInnerTexts();
  assert.deepEqual(lines, ["vpc_id", "subnet_id", "resource_id"]);
  assert.equal(await page.locator(".chain .node").count(), 10);
  await last.locator("summary").first().click();
  assert.ok(await last.locator(".why").isVisible());
});

test("a base adds the guilty edit and its filter, and compare a filter by effect", async (t) => {
  const page = await open(t, `${blamed}#change=this-change`);
  assert.deepEqual(await page.locator(".edit mark").allInnerTexts(), ["east", "west"]);
  const differences = await open(t, `${compared}#effect=replace`);
  assert.deepEqual(await shown(differences, "effect"), ["replace"]);
});

test("the gate's flag is copied whole", async (t) => {
  const page = await open(t, vpc, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByText("approve it").click();
  await page.locator("header").getByRole("button", { name: "Copy" }).first().click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "--allow module.network.aws_vpc.this");
});

for (const [colorScheme, isDark] of [["light", false], ["dark", true]]) {
  test(`the ${colorScheme} theme passes the accessibility rules, contrast among them`, async (t) => {
    for (const url of [estate, vpc, drift, blamed, compared]) {
      const page = await open(t, url, { colorScheme });
      const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(Number(background.match(/\d+/)[0]) < 128, isDark);
      await unfoldAll(page);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => axe.run({ preload: false }));
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
    }
  });
}

test("nothing is wider than a phone", async (t) => {
  const long = "x".repeat(300);
  const folder = folderWith({ "deep.json": chain(30, (n) => n - 1), [`${long.slice(100)}.json`]: plan([replaced(`t_${long}`, long, long, "y")]) });
  for (const url of [estate, vpc, drift, blamed, compared, report(folder, "check", "deep.json", `${long.slice(100)}.json`)]) {
    const page = await open(t, url, PHONE);
    await unfoldAll(page);
    await assertFitsWidth(page);
  }
});

test("without JavaScript the report reads, with no dead controls", async (t) => {
  const page = await open(t, estate, { javaScriptEnabled: false });
  assert.ok(await page.locator("#problem-5 .why").first().isVisible());
  assert.equal(await page.locator("input:visible, select:visible, button:visible").count(), 0);
  await page.getByRole("link", { name: "import-gap" }).click();
  assert.equal(await page.locator(":target").getAttribute("data-cause"), "import-gap");
});

test("print is dark on white, and shows what was folded", async (t) => {
  const page = await open(t, estate, { colorScheme: "dark" });
  await page.getByRole("button", { name: "Close all" }).click();
  const showsWhy = () => page.locator(".why").first().evaluate((why) => why.checkVisibility());
  assert.equal(await showsWhy(), false);
  await page.emulateMedia({ media: "print" });
  assert.equal(await showsWhy(), true);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(255, 255, 255)");
});
