// Checks that HTML pages can be read and moved through, on a desktop and on a phone, in light and in dark.
// scripts/test-browser.sh says how. Each function that ends in "Faults" runs in the page, and so stands alone.
import { mkdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const SCREENS = { desktop: { width: 1280, height: 800 }, phone: { width: 360, height: 740 } };
const SCHEMES = /** @type {const} */ (["light", "dark"]);

/**
 * Follows every link, with all folds closed.
 * @returns {string[]}
 */
function linkFaults() {
  const ids = [...document.querySelectorAll("[id]")].map((element) => element.id);
  const faults = ids.filter((id, i) => ids.indexOf(id) !== i).map((id) => `the id ${id} is used twice`);
  for (const use of document.querySelectorAll("use")) {
    if (!ids.includes(use.href.baseVal.slice(1))) faults.push(`the marker ${use.href.baseVal} is missing`);
  }
  for (const link of document.querySelectorAll("a")) {
    if (link.download) continue;
    for (const fold of document.querySelectorAll("details")) fold.open = false;
    const target = document.getElementById(link.hash.slice(1));
    if (target) link.click();
    const top = target?.getBoundingClientRect().top ?? -1;
    if (!target?.checkVisibility() || top < 0 || top >= innerHeight) faults.push(`the link ${link.hash} shows nothing`);
  }
  for (const alert of document.querySelectorAll(".alert")) {
    if (!document.querySelector(`.answer a[href="#${alert.id}"]`)) faults.push(`the answer has no link to ${alert.id}`);
  }
  for (const figure of document.querySelectorAll("figure")) {
    if (!figure.querySelector("a[download]")) faults.push("a chart cannot be saved");
  }
  const folds = [...document.querySelectorAll("summary")].map((summary) => summary.textContent);
  return [...faults, ...folds.filter((text, i) => folds.indexOf(text) !== i).map((text) => `two folds say ${text}`)];
}

/**
 * Wants the answer, and the first rows of the table that bears it out, in view without scrolling.
 * @returns {string[]}
 */
function firstScreenFaults() {
  const rows = [...(document.querySelector(".lead table")?.querySelectorAll("tr") ?? [])];
  const wanted = [document.querySelector(".answer"), ...rows.slice(0, 4)];
  const fits = wanted.every((element) => (element?.getBoundingClientRect().bottom ?? 0) + scrollY <= innerHeight);
  return fits && rows.length > 0 ? [] : ["the first screen lacks the answer or its table"];
}

/**
 * Finds the cells that the edge of a narrow screen cuts short.
 * @returns {string[]}
 */
function edgeFaults() {
  const cut = (/** @type {Element} */ cell) =>
    cell.getBoundingClientRect().right > document.documentElement.clientWidth || cell.scrollWidth > cell.clientWidth + 1;
  return [...document.querySelectorAll("td")].filter(cut).map((cell) => `${cell.textContent} runs past the edge`);
}

/**
 * Scrolls every table to its end.
 * @returns {string[]}
 */
function scrollFaults() {
  const faults = [];
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");
  for (const scroller of document.querySelectorAll(".scroll")) {
    scroller.scrollLeft = scroller.scrollWidth;
    const frame = scroller.getBoundingClientRect();
    for (const label of scroller.querySelectorAll("tbody th > *")) {
      const { left, right } = label.getBoundingClientRect();
      if (left < frame.left - 1 || right > frame.right + 1) faults.push(`the row ${label.textContent} scrolls away`);
    }
    for (const row of scroller.scrollLeft > 0 ? scroller.querySelectorAll("tr:has(td)") : []) {
      const [label, ...cells] = [...row.children].map((cell) => cell.getBoundingClientRect().width);
      if (label + Math.max(...cells) > frame.width + 1) faults.push(`a label hides part of a cell: ${row.textContent}`);
    }
    scroller.scrollLeft = 0;
  }
  return faults;
}

/**
 * Looks for labels that leave their chart or lie on one another.
 * @param {string} selector matches each chart
 * @returns {string[]}
 */
function labelFaults(selector) {
  const faults = [];
  for (const chart of document.querySelectorAll(selector)) {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")]
      .map((label) => ({ text: label.textContent, box: label.getBoundingClientRect() }))
      .filter(({ box }) => box.width > 0);
    // A box has some blank room around its letters.
    const slack = 3;
    for (const [i, { text, box }] of labels.entries()) {
      const outside = Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top,
        box.bottom - frame.bottom);
      if (outside > slack) faults.push(`the label ${text} is cut off`);
      for (const other of labels.slice(i + 1)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        if (across > 0 && down > slack) faults.push(`the labels ${text} and ${other.text} overlap`);
      }
    }
  }
  return faults;
}

/**
 * Holds marks to a contrast of 3 to 1 with what is behind them, and text to 4.5 to 1, as WCAG does.
 * @returns {string[]}
 */
function contrastFaults() {
  const faults = [];
  const marks = ".marks :is(rect, use, line, path, circle), .band, .legend :is(rect, use)";
  const texts = "p, li, dt, dd, th, td, a, pre, summary, figcaption, .axis, svg text";
  for (const [selector, least] of /** @type {const} */ ([[marks, 3], [texts, 4.5]])) {
    for (const element of document.querySelectorAll(selector)) {
      const style = getComputedStyle(element);
      const stroked = selector === marks && style.stroke !== "none";
      const paint = element instanceof SVGElement ? (stroked ? style.stroke : style.fill) : style.color;
      let [opacity, ground] = [Number(stroked ? style.strokeOpacity : style.fillOpacity), "rgba(0, 0, 0, 0)"];
      for (let at = /** @type {Element | null} */ (element); at; at = at.parentElement) {
        const outer = getComputedStyle(at);
        opacity *= Number(outer.opacity);
        if (ground.startsWith("rgba")) ground = outer.backgroundColor;
      }
      const [front, back] = [paint, ground].map((colour) => (colour.match(/[\d.]+/g) ?? []).map(Number));
      opacity *= front[3] ?? 1;
      const [a, b] = [back.map((channel, i) => channel + opacity * (front[i] - channel)), back].map((colour) => {
        const [red, green, blue] = colour.map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
      });
      const ratio = Math.max(a / b, b / a);
      if (!(ratio >= least)) faults.push(`a ${element.tagName} in ${paint} has a contrast of ${ratio.toFixed(1)}`);
    }
  }
  return faults;
}

/**
 * Puts the files behind the page's download links in place of the page.
 * @returns {string[]}
 */
function pictureFaults() {
  const faults = [];
  const links = [...document.querySelectorAll("a")].filter((link) => link.download);
  document.head.replaceChildren();
  document.body.replaceChildren();
  for (const link of links) {
    const bytes = Uint8Array.from(atob(link.href.split(",")[1]), (letter) => letter.charCodeAt(0));
    const picture = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml");
    if (picture.querySelector("parsererror, script")) faults.push(`${link.download} is not a plain picture`);
    document.body.append(picture.documentElement);
  }
  return faults;
}

/**
 * Saves the first chart as a reader would.
 * @param {Page} page
 * @returns {Promise<string[]>} the faults
 */
async function save(page) {
  const link = page.locator("a[download]").first();
  if ((await link.count()) === 0) return [];
  const [download] = await Promise.all([page.waitForEvent("download"), link.dispatchEvent("click")]);
  const whole = /^<svg .*<\/svg>\n$/s.test(readFileSync(await download.path(), "utf8"));
  return whole && download.suggestedFilename().endsWith(".svg") ? [] : ["the saved chart is no SVG file"];
}

/**
 * @param {Page} page
 * @param {string} file
 * @param {string | undefined} screenshots a folder for a picture of each look
 * @returns {Promise<string[]>} the faults
 */
async function check(page, file, screenshots) {
  /** @type {Set<string>} */
  const faults = new Set();
  /** @type {(look: string, found: string[]) => void} */
  const note = (look, found) => found.forEach((fault) => faults.add(`${look}: ${fault}`));
  /** @type {(look: string) => string} */
  const picture = (look) => join(screenshots ?? "", `${basename(file, ".html")}-${look}.png`);

  await page.goto(pathToFileURL(resolve(file)).href);
  note("desktop", await page.evaluate(firstScreenFaults));
  note("links", await page.evaluate(linkFaults));
  for (const [screen, size] of Object.entries(SCREENS)) {
    await page.setViewportSize(size);
    await page.$$eval("details", (folds) => folds.forEach((fold) => fold.toggleAttribute("open", true)));
    note(screen, await page.evaluate(scrollFaults));
    if (screen === "phone") note(screen, await page.evaluate(edgeFaults));
    note(screen, await page.evaluate(labelFaults, "figure"));
    for (const colorScheme of SCHEMES) {
      await page.emulateMedia({ colorScheme });
      note(`${screen}, ${colorScheme}`, await page.evaluate(contrastFaults));
    }
    // The pictures show the page as it opens.
    await page.$$eval("details", (folds) => folds.forEach((fold) => fold.toggleAttribute("open", false)));
    for (const colorScheme of screenshots ? SCHEMES : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: picture(`${screen}-${colorScheme}`), fullPage: true });
    }
  }
  await page.setViewportSize(SCREENS.desktop);
  await page.$$eval("details", (folds) => folds.forEach((fold) => fold.toggleAttribute("open", true)));
  note("saving", await save(page));
  note("saved charts", await page.evaluate(pictureFaults));
  note("saved charts", await page.evaluate(labelFaults, "body > svg"));
  return [...faults];
}

const { values: options, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { chromium: { type: "string" }, screenshots: { type: "string" } },
});
if (options.screenshots) mkdirSync(options.screenshots, { recursive: true });
const browser = await chromium.launch({ executablePath: options.chromium, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: SCREENS.desktop });
  for (const file of files) {
    const faults = await check(page, file, options.screenshots);
    console.log(faults.length ? "FAIL" : "ok  ", file, "(four looks)");
    for (const fault of faults) console.log("    ", fault);
    if (faults.length) process.exitCode = 1;
  }
} finally {
  await browser.close();
}
