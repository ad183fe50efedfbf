// A link that someone was sent shows what it names, or says that it is not there.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drifted, plan, replaced, times } from "./plans.js";
import { PHONE, folderWith, open, report, shown, testdata } from "./support.js";

const ROOT = 'terraform {\n  backend "local" {}\n}\n';
const PREFIX = "live/acme-production/europe/";
const unit = (name, content) => [[`${PREFIX}${name}/plan.json`, content], [`${PREFIX}${name}/main.tf`, ROOT]];
const units = [
  ...times(12, (n) => unit(`broken${n}`, JSON.stringify(drifted("a")).slice(0, -30))),
  ...times(12, (n) => unit(`drifted${n}`, drifted("common", ...times(40, (m) => `own${n}_${m}`)))),
  unit("clean", drifted()),
];
const tree = report(folderWith(Object.fromEntries(units.flat())), "drift", "--recursive", ".");
const estate = report(testdata("aws-estate-five-problems"), "explain", "plan.json", "config");
const status = (page) => page.getByRole("status").innerText();

/** Whether a reader sees it now, with nothing on top of it. */
const isInView = (locator) =>
  locator.evaluate((element) => {
    const { left, top } = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(left + 2, top + 6));
  });

for (const size of [PHONE, { viewport: { width: 390, height: 720 } }]) {
  test(`a link's finding is in view at ${size.viewport.width}px, with the filter that is on`, async (t) => {
    const links = [
      [tree, "example_disk.own11_39", "&cause=outside-change"],
      [tree, "example_disk.common", `&workspace=${PREFIX}drifted7`],
      [estate, "aws_key_pair.ops", "&cause=import-gap"],
      [estate, "module.platform.module.alerting.aws_lambda_permission.page", ""],
    ];
    for (const [url, address, more] of links) {
      const page = await open(t, `${url}#q=${address}${more}`, size);
      const names = await page.locator("#problems .address:visible", { hasText: address }).all();
      assert.ok((await Promise.all(names.map(isInView))).includes(true), address);
      assert.ok(await isInView(page.getByRole("status")));
      assert.match(await status(page), /^1 of \d+ for “/);
    }
  });
}

test("each problem gives its link, and the list of what is destroyed leads to it", async (t) => {
  const page = await open(t, estate, PHONE);
  await page.getByRole("link", { name: "Link to problem 4" }).click();
  assert.ok(await isInView((await open(t, page.url(), PHONE)).locator("#problem-4 h2")));
  await page.getByRole("button", { name: "Close all" }).click();
  await page.locator("#destroyed").getByRole("link", { name: "aws_lambda_permission" }).click();
  assert.ok(await isInView(page.locator(".problem[open] h2", { hasText: "aws_sns_topic" })));
});

test("a filter that the report cannot meet is kept, and said", async (t) => {
  const links = [
    [`${tree}#q=example_disk.common&workspace=live/prod`, /^Nothing .* in live\/prod \(not in this report\)$/],
    [`${tree}#workspace=${PREFIX}clean`, /^Nothing in clean$/],
    [`${estate}#workspace=live/prod`, /^Nothing in live\/prod/],
    [`${estate}#cause=tainted`, /^Nothing with cause tainted/],
  ];
  for (const [url, words] of links) {
    const page = await open(t, url);
    assert.match(await status(page), words);
    assert.deepEqual(await shown(page, "cause"), []);
    await page.getByRole("button", { name: "Clear filters" }).click();
    assert.notDeepEqual(await shown(page, "cause"), []);
  }
});

test("workspaces with drift come first under one prefix, and the counts follow the filter", async (t) => {
  const page = await open(t, tree);
  const table = page.locator("nav > div", { hasText: "By workspace" });
  const rows = await table.locator("tbody th:visible").allInnerTexts();
  assert.deepEqual(rows.sort(), times(12, (n) => `drifted${n} drift`).sort());
  assert.equal((await table.textContent()).split(PREFIX).length, 2);
  const count = () => page.locator("tr", { has: page.locator("[data-value$='/broken3']") }).locator("td").textContent();
  assert.equal(await count(), "1");
  await page.getByRole("link", { name: "drift", exact: true }).click();
  assert.deepEqual([...new Set(await shown(page, "cause"))], ["outside-change"]);
  assert.equal(await count(), "0");
});

test("a search that is typed and cleared leaves the page as it was", async (t) => {
  const disks = times(240, (n) => replaced("example_disk", `copy_${n}`, `old-${n}`, "new"));
  const others = times(11, (n) => replaced(`example_t${n}`, "a", "old", "new"));
  const page = await open(t, report(folderWith({ "plan.json": plan([...disks, ...others]) }), "explain", "plan.json"));
  const height = () => page.evaluate(() => document.documentElement.scrollHeight);
  const before = await height();
  // One word is of the name, and one of the cause.
  await page.getByRole("searchbox").pressSequentially("example_disk.copy_137 config-change");
  assert.deepEqual(await page.locator(".others > li:visible > .address").allInnerTexts(), ["example_disk.copy_137"]);
  await page.keyboard.press("Escape");
  assert.equal(await height(), before);
});

test("j puts the next problem at the top, and Open all goes for later ones too", async (t) => {
  const changes = times(120, (n) => replaced(`example_t${n}`, "a", "old", "new"));
  const page = await open(t, report(folderWith({ "plan.json": plan(changes) }), "explain", "plan.json"));
  await page.getByRole("button", { name: "Open all" }).click();
  await page.locator("#problem-5 > summary").press("j");
  assert.ok((await page.locator("#problem-6").boundingBox()).y < 40);
  await page.getByRole("button", { name: "Show 20 more" }).click();
  assert.equal(await page.locator(".problem[open]").count(), 120);
});
