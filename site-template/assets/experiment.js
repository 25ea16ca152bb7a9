// Shows the view that the address names.

(() => {
  const { all, element, one } = Page;

  // On a phone, the cross-checks fold into one line that counts them.
  const phone = matchMedia("(max-width: 44rem)");
  const fold = () => {
    for (const notices of all(".notices")) notices.toggleAttribute("open", !phone.matches);
  };
  phone.addEventListener("change", fold);
  fold();

  /**
   * @param {Index} index
   * @param {string} id
   * @param {string[]} choices what the figure depends on
   * @param {Chart["figure"]} figure
   */
  function chart(index, id, choices, figure) {
    const [name, file] = [JSON.stringify(choices), `${index.file}-${id}`];
    const printWidth = id === "scatter" ? 640 : 900;
    Charts.show(one(`#${id}`), { name, file, printWidth, stamp: index.stamp, figure });
  }

  /**
   * Fills `target` with markup that was rendered when the site was built.
   * @param {HTMLElement} target
   * @param {string} name
   * @param {Record<string, string>} parts
   * @param {() => boolean} isStale
   */
  async function fill(target, name, parts, isStale) {
    if (target.dataset.shown === name) return;
    const markup = await Bundle.text(parts[name]);
    if (isStale()) return;
    target.innerHTML = markup;
    target.dataset.shown = name;
    Page.makeSortable(target);
  }

  /** @param {PairDetails | undefined} pair @param {string} a @param {string} b */
  function pairPanel(pair, a, b) {
    if (!pair) return [element("p", { class: "empty" }, "Choose two different planners.")];
    const only = [
      [a, b],
      [b, a],
    ].map(([one, other]) => `#${new URLSearchParams({ view: "tasks", only: one, not: other })}`);
    const rows = pair.facts.map(([label, value], at) => {
      const figure = only[at] && value !== "0" ? element("a", { href: only[at] }, value) : value;
      return element("tr", {}, element("th", { scope: "row" }, label), element("td", {}, figure));
    });
    const head = element(
      "tr",
      {},
      element("th", { class: "text", colspan: "2" }, "Over all domains"),
    );
    const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
    return [
      element("p", { class: "claim" }, pair.sentence),
      element("div", { class: "scroll" }, table),
    ];
  }

  /** @type {Record<string, Show>} */
  const views = {
    async overview(view, index, isStale) {
      const domain = View.choose(view, "domain");
      // The first view fetches no values until its chart is in sight.
      Charts.sighted(one("#cactus"))
        .then(() => Promise.all([index.grid, index.metrics[0].part].map(Bundle.json)))
        .then(([grid, times]) => {
          if (!isStale())
            chart(index, "cactus", [domain], Plots.cactus(index, grid, times, domain));
        })
        .catch(View.fail);
    },

    domains: (view, index, isStale) =>
      fill(one("#domain-table"), View.choose(view, "table"), index.tables, isStale),

    async compare(view, index, isStale) {
      const [first, second] = index.started.map((planner) => index.planners[planner].name);
      const a = View.choose(view, "a", first);
      const b = View.choose(view, "b", a === second ? first : second);
      const [chosen, domain] = ["metric", "domain"].map((name) => View.choose(view, name));
      const metric = index.metrics.find(({ name }) => name === chosen) ?? index.metrics[0];
      one("#matrix").dataset.show = View.choose(view, "matrix");
      const [grid, values, pairs] = await Promise.all(
        [index.grid, metric.part, index.pairs].map(Bundle.json),
      );
      if (isStale()) return;
      const pair = [a, b].map((name) => Tasks.plannerNamed(index, name));
      const [row, column] = pair.map((planner) => index.started.indexOf(planner));
      for (const link of all("#matrix [aria-current]")) link.ariaCurrent = null;
      for (const link of all(
        `#matrix tbody tr:nth-child(${row + 1}) td:nth-child(${column + 2}) a`,
      )) {
        link.ariaCurrent = "true";
      }
      const details = pairs[pair.join(" ")];
      one("#pair").replaceChildren(...pairPanel(details, a, b));
      chart(
        index,
        "scatter",
        [a, b, chosen, domain],
        Plots.scatter(index, grid, { values, metric, pair, domain, details }),
      );
    },

    outcomes: async (_, index) => chart(index, "breakdown", [], Plots.breakdown(index)),
    tasks: Tasks.show,
    changes: (view, index, isStale) =>
      fill(one("#changes"), View.choose(view, "against"), index.changes, isStale),
  };

  let turn = 0;

  /** @param {Index} index */
  async function route(index) {
    const own = ++turn;
    const isStale = () => own !== turn;
    const sections = all(".view");
    const active =
      sections.find((section) => section.dataset.view === View.get("view")) ?? sections[0];
    const name = active.dataset.view ?? "";
    for (const section of sections) section.classList.toggle("active", section === active);
    for (const tab of all(".tabs a")) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    one("#failure").hidden = true;
    one("#bundle").ariaBusy = "true";
    await Promise.all([views[name]?.(active, index, isStale), RunPanel.show(index, isStale)]);
    if (!isStale()) one("#bundle").ariaBusy = "false";
  }

  async function start() {
    const index = await Bundle.open();
    // The ids let the tabs work without scripts; with them, they would only make the page jump.
    for (const section of all(".view")) section.removeAttribute("id");
    Page.makeSortable(document);
    addEventListener("hashchange", () => route(index).catch(View.fail));
    await route(index);
  }

  Page.on("change", ".controls select", (menu) => {
    if (menu instanceof HTMLSelectElement) View.set({ [menu.name]: menu.value, page: "" });
  });
  Page.on("click", "#matrix a", () => one("#scatter").scrollIntoView({ block: "nearest" }));
  Page.on("click", "[data-part]", ({ dataset }) =>
    Bundle.blob(dataset.part ?? "").then(
      (content) => View.save(content, dataset.file ?? ""),
      View.fail,
    ),
  );
  start().catch(View.fail);
})();
