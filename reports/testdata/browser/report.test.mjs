// Run by TestInABrowser, which saves the reports under $REPORTS.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

// Opens a report, and fails if using it makes a request or logs an error.
function reading(name, title, use, options = {}) {
  test(`${name}: ${title}`, async () => {
    const page = await browser.newPage({ offline: true, ...options });
    page.setDefaultTimeout(20_000);
    const address = pathToFileURL(`${process.env.REPORTS}/${name}/report.html`).href;
    const trouble = [];
    page.on("request", (request) => request.url().split("#")[0] !== address && trouble.push(request.url()));
    page.on("console", (message) => trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    await page.goto(address);
    try {
      await use(page);
    } finally {
      assert.deepEqual(trouble, []);
      await page.close();
    }
  });
}

const chosen = (page) => page.locator('.events [aria-selected="true"]');

for (const name of ["plain", "hostile"]) {
  reading(name, "a finding leads to its event", async (page) => {
    await page.locator(".evidence a", { hasText: "applied again" }).click();
    assert.match(await chosen(page).innerText(), /POST \/refunds[^]*applied again[^]*200 OK/);
    assert.match(await page.locator(".detail").innerText(), /49\.99[^]*re_2/);

    await page.getByLabel("Show 1 more event").check();
    assert.match(await page.locator(".events tbody tr").first().innerText(), /task/);
    await page.keyboard.press("k");
    assert.match(await page.locator(".versus").innerText(), /applied[^]*connection reset/);
    await page.locator(".key button").click();
    assert.equal(await page.locator(".events tbody tr:visible").count(), 2, "the key's ledger entry and its call");

    await page.reload();
    assert.match(await chosen(page).innerText(), /lose-reply/);
    await page.keyboard.press("Escape");
    await page.locator("#findings").waitFor();
  });
}

reading("hostile", "text stays text", async (page) => {
  assert.match(await page.locator(".card .title").first().innerText(), /<\/script><!--<img src=x .*\\u001b\[31m\\u009b\\u202e/);
  await page.locator("td.square.held").first().click();
  await page.getByRole("link", { name: "Open the run" }).click();
  await chosen(page).waitFor();
  for (const row of await page.locator(".events tbody tr").all()) await row.click();
  assert.equal(await page.locator('img, a[href^="javascript"]').count(), 0);
  assert.equal(await page.locator("script").count(), 2);
  assert.doesNotMatch(await page.title(), /pwned/);
  assert.doesNotMatch(await page.locator("body").textContent().then((text) => text.split('{"verdict"')[0]), /\u202e/);
});

reading("plain", "the map works by keyboard", async (page) => {
  await page.locator('.map [tabindex="0"]').focus();
  await page.keyboard.press("ArrowRight");
  assert.equal(await page.locator(".square-panel .command code").innerText(), "mishap sweep --only S001 -- node agent.mjs '{}'");
  await page.locator('td.square[aria-label^="lose-reply"].violated').last().focus();
  await page.keyboard.press("Enter");
  assert.match(await chosen(page).innerText(), /lose-reply/);
  await page.goBack();
  await page.locator("td.square:focus").waitFor();
});

reading("plain", "it reads without scripts", async (page) => {
  assert.match(await page.locator("body").innerText(), /✗ effect-once[^]*applied again/);
}, { javaScriptEnabled: false });

reading("drill", "charts give their values", async (page) => {
  assert.equal(await page.locator(".drill").first().locator(".chart .phase").count(), 4);
  await page.locator(".chart > svg").first().focus();
  for (let i = 0; i < 5; i++) await page.keyboard.press("Shift+ArrowRight");
  assert.match(await page.locator("figcaption").first().innerText(), /at 50s[^]*open tasks\s*31/);
}, { colorScheme: "dark" });

reading("large", "100,000 runs make a small page", async (page) => {
  assert.match(await page.locator(".verdict").innerText(), /100,000 runs/);
  await page.getByRole("button", { name: "case 7" }).click();
  assert.equal(await page.locator("td.square").count(), 1800);
  assert.ok((await page.locator("*").count()) < 3000);
});
