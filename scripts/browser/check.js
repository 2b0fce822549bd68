// Checks HTML pages in headless Chromium. scripts/test-browser.sh says how.
import { mkdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { chromium } from "playwright-core";

const MOST_BYTES = 1_000_000;

/** @type {Record<string, import("playwright-core").BrowserContextOptions>} */
const VIEWS = {
  desktop: { viewport: { width: 1200, height: 900 } },
  phone: { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
};

/**
 * Runs in the page.
 * @param {string[]} texts what must be there to read
 * @returns {string[]} the faults
 */
function inspect(texts) {
  const faults = [];
  for (const details of document.querySelectorAll("details")) details.open = true;
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  if (!document.querySelector(".answer")?.textContent) faults.push("the page has no answer");
  const markup = "script, img, iframe, a:not([href^='#'], [download]), [onerror], [onload]";
  for (const element of document.querySelectorAll(markup)) {
    faults.push(`text became markup: ${element.outerHTML}`);
  }
  for (const text of texts) {
    if (!document.body.innerText.includes(text)) faults.push(`the text ${text} is missing`);
  }
  for (const label of document.querySelectorAll("svg text")) {
    const box = label.getBoundingClientRect();
    if (box.width > 0 && (box.left < 0 || box.right > width || box.height < 11)) {
      faults.push(`the label ${label.textContent} is cut off or too small`);
    }
  }
  return faults;
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {string} view a key of VIEWS
 * @param {{text?: string[], screenshots?: string}} options
 * @returns {Promise<string[]>} the faults
 */
async function check(browser, file, view, options) {
  const address = pathToFileURL(resolve(file)).href;
  const page = await browser.newPage(VIEWS[view]);
  /** @type {string[]} */
  const faults = [];
  await page.route((url) => url.href !== address, (route) => {
    faults.push(`requested ${route.request().url()}`);
    return route.abort();
  });
  page.on("console", (message) => faults.push(`logged ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`threw ${error.message}`));
  await page.goto(address);
  const found = await page.evaluate(inspect, options.text ?? []);
  if (options.screenshots) {
    mkdirSync(options.screenshots, { recursive: true });
    await page.screenshot({ path: join(options.screenshots, `${basename(file, ".html")}-${view}.png`), fullPage: true });
  }
  await page.close();
  return [...faults, ...found].map((fault) => `${view}: ${fault}`);
}

const { values: options, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { chromium: { type: "string" }, text: { type: "string", multiple: true }, screenshots: { type: "string" } },
});
const browser = await chromium.launch({ executablePath: options.chromium, args: ["--disable-gpu", "--disable-quic"] });
try {
  for (const file of files) {
    const { size } = statSync(file);
    const faults = size < MOST_BYTES ? [] : ["the file is 1 MB or more"];
    for (const view of Object.keys(VIEWS)) faults.push(...(await check(browser, file, view, options)));
    console.log(faults.length ? "FAIL" : "ok  ", file, `(${size} bytes)`);
    for (const fault of faults) console.log("    ", fault);
    if (faults.length) process.exitCode = 1;
  }
} finally {
  await browser.close();
}
