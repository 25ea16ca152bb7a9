// The selected view, which lives in the address's fragment beside the `key` of a sealed page.

const View = (() => {
  const read = () => new URLSearchParams(location.hash.slice(1));

  /** @param {string} name */
  const get = (name) => read().get(name) ?? "";

  /**
   * Changes some parameters and keeps the others; an empty value removes one.
   * @param {Record<string, string>} changes
   * @param {boolean} [replace] whether to leave no step in the browser's history
   */
  function set(changes, replace = false) {
    const next = read();
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
    dispatchEvent(new Event("hashchange"));
  }

  /**
   * A link that changes some parameters and keeps the others.
   * @param {Record<string, string>} changes
   * @param {string} text
   */
  const link = (changes, text) =>
    Page.element("a", { href: `#${new URLSearchParams(changes)}`, "data-merge": "" }, text);

  /**
   * Sets a view's menu from the address, or to `fallback`, or to its first option.
   * @param {HTMLElement} view
   * @param {string} name
   * @param {string} [fallback]
   * @returns {string} the value chosen
   */
  function choose(view, name, fallback = "") {
    const menu = Page.one(`select[name="${name}"]`, view);
    if (!(menu instanceof HTMLSelectElement)) return fallback;
    const values = [...menu.options].map((option) => option.value);
    menu.value = [get(name), fallback].find((value) => values.includes(value)) ?? values[0];
    return menu.value;
  }

  /** Three significant digits, and every digit before the point. @param {number | string} value */
  function figure(value) {
    if (typeof value === "string" || Number.isInteger(value)) return String(value);
    return Math.abs(value) >= 99.95 ? value.toFixed(0) : value.toPrecision(3);
  }

  /** @param {Blob} content @param {string} file */
  function save(content, file) {
    const href = URL.createObjectURL(content);
    Page.element("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** @param {unknown} error */
  function fail(error) {
    const failure = Page.one("#failure");
    failure.textContent = error instanceof Error ? error.message : String(error);
    failure.hidden = false;
  }

  return { choose, fail, figure, get, link, save, set };
})();
