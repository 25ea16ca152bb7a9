// The task table: filtered, sorted, and shown a page at a time.

const Tasks = (() => {
  const { all, element, one } = Page;
  const PAGE = 50;

  /** @param {Index} index @param {string} name */
  const plannerNamed = (index, name) =>
    index.planners.findIndex((planner) => planner.name === name);

  /** @param {HTMLElement} view @param {Index} index @param {Grid} grid */
  function filtered(view, index, grid) {
    const [domain, show, of] = ["domain", "show", "of"].map((name) => View.choose(view, name));
    const words = View.get("q").toLowerCase().split(/\s+/);
    const [only, not] = ["only", "not"].map((name) => plannerNamed(index, View.get(name)));
    const asked = of ? [plannerNamed(index, of)] : index.ranking;
    const code = String(index.outcomes.indexOf(show));
    const [counted, distinct] = [new Set(grid.counted), new Set(grid.distinct)];
    return [...grid.tasks.keys()].filter((task) => {
      if (domain && grid.groups[grid.tasks[task][0]] !== domain) return false;
      const name = Plots.taskName(grid, task).toLowerCase();
      if (!words.every((word) => name.includes(word))) return false;
      /** @param {number} planner */
      const solves = (planner, at = task) => Plots.outcome(index, grid, planner, at) === "solved";
      /** @param {number} planner */
      const solvesCopy = (planner) => solves(planner, grid.stand_ins[planner][task]);
      if (only >= 0 && not >= 0 && !(distinct.has(task) && solvesCopy(only) && !solvesCopy(not)))
        return false;
      if (!show) return true;
      if (index.outcomes.includes(show)) {
        return asked.some((at) =>
          (grid.repeats[at][task] ?? grid.outcomes[at][task]).includes(code),
        );
      }
      const solvers = index.started.filter((planner) => solves(planner)).length;
      const kind =
        solvers === 0 ? "nobody" : solvers === index.started.length ? "everyone" : "disagree";
      return counted.has(task) && kind === show;
    });
  }

  /** @param {number[]} tasks @param {Values[0] | undefined} column @param {number} sign */
  function sort(tasks, column, sign) {
    tasks.sort((a, b) => {
      const [x, y] = column ? [column[a], column[b]] : [a, b];
      if (x === null || y === null) return Number(x === null) - Number(y === null);
      return sign * (Number(x > y) - Number(x < y));
    });
  }

  /**
   * @param {Index} index
   * @param {Grid} grid
   * @param {Metric} metric
   * @param {Values} values
   * @param {number} task
   */
  function row(index, grid, metric, values, task) {
    const name = Plots.taskName(grid, task);
    const numbers = values
      .map((column) => column[task])
      .filter((value) => typeof value === "number");
    const best = Math[metric.better === "lower" ? "min" : "max"](...numbers);
    const cells = index.planners.map((planner, at) => {
      const [outcome, value] = [Plots.outcome(index, grid, at, task), values[at][task]];
      if (outcome === "pending")
        return element("td", {}, element("span", { class: outcome }, outcome));
      // A cost is shown in full.
      const figure =
        value !== null && (metric.name.endsWith("cost") ? String(value) : View.figure(value));
      const link = View.link({ run: planner.name, task: name }, figure || outcome);
      link.title = outcome;
      if (outcome !== "solved") link.className = `failed ${outcome}`;
      else if (value === best && values.length > 1) link.className = "best";
      return element("td", {}, link);
    });
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, element("span", { class: "name" }, name)),
      ...cells,
    );
  }

  /** What the table last showed, so that opening a run leaves it and the focus alone. */
  let shown = "";

  /** @type {Show} */
  async function show(view, index, isStale) {
    const chosen = View.choose(view, "metric");
    const metric = index.metrics.find(({ name }) => name === chosen) ?? index.metrics[0];
    /** @type {[Grid, Values]} */
    const [grid, values] = await Promise.all([Bundle.json(index.grid), Bundle.json(metric.part)]);
    const parameters = [
      "q",
      "domain",
      "show",
      "of",
      "only",
      "not",
      "metric",
      "sort",
      "order",
      "page",
    ];
    const state = JSON.stringify(parameters.map(View.get));
    if (isStale() || state === shown) return;
    shown = state;
    const search = one("input", view);
    if (search instanceof HTMLInputElement) search.value = View.get("q");

    const tasks = filtered(view, index, grid);
    const descending = View.get("order") === "descending";
    sort(tasks, values[plannerNamed(index, View.get("sort"))], descending ? -1 : 1);
    for (const button of all("[data-sort]", view)) {
      const order = descending ? "descending" : "ascending";
      const isSorted = View.get("order") && button.dataset.sort === View.get("sort");
      if (button.parentElement) button.parentElement.ariaSort = isSorted ? order : null;
    }
    const pages = Math.max(1, Math.ceil(tasks.length / PAGE));
    const page = Math.min(Math.max(1, Number.parseInt(View.get("page"), 10) || 1), pages);
    const first = (page - 1) * PAGE;
    const rows = tasks
      .slice(first, first + PAGE)
      .map((task) => row(index, grid, metric, values, task));
    one("tbody", view).replaceChildren(...rows);

    const count = one("#task-count");
    count.textContent = tasks.length
      ? `${first + 1}–${first + rows.length} of ${tasks.length}`
      : "No task matches";
    if (View.get("only")) {
      const everything = View.link({ only: "", not: "" }, "Show all");
      count.append(`, solved by ${View.get("only")} and not by ${View.get("not")}. `, everything);
    }
    for (const button of all("[data-page]", view)) {
      const target = page + Number(button.dataset.page);
      button.toggleAttribute("disabled", target < 1 || target > pages);
      button.onclick = () => View.set({ page: String(target) });
    }
  }

  Page.on("click", "[data-sort]", (button) => {
    const order = button.parentElement?.ariaSort === "ascending" ? "descending" : "ascending";
    View.set({ sort: button.dataset.sort ?? "", order, page: "" });
  });
  Page.on("input", "input[name=q]", (search) => {
    if (search instanceof HTMLInputElement) View.set({ q: search.value, page: "" }, true);
  });

  return { plannerNamed, show };
})();
