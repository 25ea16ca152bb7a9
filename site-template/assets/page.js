// What every page has: the theme, sortable tables, copy buttons, and links that keep the key.

const Page = (() => {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  root.classList.add("js");

  /** @param {(storage: Storage) => void} use */
  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      // The browser forbids storage, so the choice lasts for this page only.
    }
  }
  withStorage((storage) => {
    root.dataset.theme = storage.getItem("planalyze-theme") ?? "";
  });

  /** @returns {string} "light" or "dark" */
  const theme = () => root.dataset.theme || (prefersDark.matches ? "dark" : "light");
  const announceTheme = () => dispatchEvent(new Event("themechange"));
  prefersDark.addEventListener("change", announceTheme);

  /**
   * Makes an element. Strings become text, never markup.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Record<string, string>} attributes
   * @param {...(Node | string)} children
   */
  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  /**
   * @param {string} selector
   * @param {ParentNode} [within]
   * @returns {HTMLElement[]}
   */
  const all = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

  /**
   * @param {string} selector
   * @param {ParentNode} [within]
   */
  function one(selector, within = document) {
    const [found] = all(selector, within);
    if (!found) throw new Error(`The page has no ${selector}.`);
    return found;
  }

  /**
   * Handles an event on whatever matches `selector`, now or later.
   * @param {string} type
   * @param {string} selector
   * @param {(target: HTMLElement) => unknown} handle
   */
  function on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const target = event.target instanceof Element && event.target.closest(selector);
      if (target instanceof HTMLElement) handle(target);
    });
  }

  /**
   * Adds the key to a link within the site, and with `data-merge` the rest of the present view.
   * @param {HTMLElement} link
   */
  function complete(link) {
    link.dataset.href ??= link.getAttribute("href") ?? "";
    if (/^([a-z][a-z0-9+.-]*:|\/\/)/i.test(link.dataset.href.trim())) return;
    const [path, fragment] = link.dataset.href.split("#");
    const present = new URLSearchParams(location.hash.slice(1));
    const kept = [...present].filter(([name]) => name === "key" || "merge" in link.dataset);
    const next = new URLSearchParams(kept);
    for (const [name, value] of new URLSearchParams(fragment)) next.set(name, value);
    if (kept.length) link.setAttribute("href", `${path}#${next}`);
    else link.setAttribute("href", link.dataset.href);
  }
  for (const type of ["pointerdown", "focusin", "click"]) on(type, "a[href]", complete);

  /** Turns the headings of tables into buttons that sort. @param {ParentNode} within */
  function makeSortable(within) {
    for (const heading of all(".sortable thead th:not(:has(button))", within)) {
      heading.append(element("button", { type: "button" }, ...heading.childNodes));
    }
  }

  const collator = new Intl.Collator("en", { numeric: true });
  on("click", ".sortable thead button", (button) => {
    const heading = button.closest("th");
    const table = button.closest("table");
    if (!heading || !table?.tBodies[0]) return;
    const first = heading.classList.contains("text") ? "ascending" : "descending";
    const other = first === "ascending" ? "descending" : "ascending";
    const order = heading.ariaSort === first ? other : first;
    for (const each of all("th[aria-sort]", table)) each.ariaSort = null;
    heading.ariaSort = order;
    const rows = [...table.tBodies[0].rows].map((row) => {
      const text = row.cells[heading.cellIndex].textContent?.trim() ?? "";
      return { row, text, number: Number(text.replace(/[×%]$/, "")) };
    });
    const sign = order === "ascending" ? 1 : -1;
    rows.sort(
      (a, b) =>
        Number(a.text === "–") - Number(b.text === "–") ||
        sign * (a.number - b.number || collator.compare(a.text, b.text)),
    );
    table.tBodies[0].append(...rows.map(({ row }) => row));
  });

  on("click", "#theme", () => {
    root.dataset.theme = theme() === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem("planalyze-theme", theme()));
    announceTheme();
  });

  on("click", "[data-copy]", async (button) => {
    const source = one("pre", button.parentElement ?? document);
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      button.textContent = "Copied";
      setTimeout(() => button.replaceChildren("Copy"), 1500);
    } catch {
      getSelection()?.selectAllChildren(source);
    }
  });

  addEventListener("DOMContentLoaded", () => makeSortable(document));
  return { all, element, makeSortable, on, one, theme };
})();
