// One run in a panel over the view: its verdict, command, plans, log and provenance.

const RunPanel = (() => {
  const { element, one } = Page;

  /** @param {[string, string][]} facts */
  const list = (facts) =>
    element(
      "dl",
      { class: "facts" },
      ...facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]),
    );

  /** @param {string} title @param {HTMLElement} content */
  const section = (title, content) =>
    element("details", { open: "" }, element("summary", {}, title), content);

  /** @param {string} text @param {string} [kind] */
  const block = (text, kind = "") => element("pre", { tabindex: "0", class: kind }, text);

  /** @param {string} label @param {[Record<string, string>, string, boolean][]} choices */
  function switcher(label, choices) {
    const links = choices.map(([changes, text, isShown]) => {
      const link = View.link(changes, text);
      link.ariaCurrent = isShown ? "true" : null;
      return link;
    });
    return links.length > 1 ? [element("nav", { "aria-label": label }, ...links)] : [];
  }

  /** @param {Index} index @param {RunDetails} run @param {Shard} shard */
  function details(index, run, shard) {
    /** @type {[string, number | string | null, string][]} */
    const figures = [
      ["Cost", run.cost?.toString() ?? null, ""],
      ["First solution after", run.solved_at ?? null, " s"],
      ["CPU time", run.cpu_time, " s"],
      ["Wall time", run.wall_time, " s"],
      ["Peak memory", run.peak_memory && run.peak_memory / 2 ** 20, " MiB"],
      ["Ended", run.ended, ""],
      ["Taken", run.taken ?? null, ""],
      ["Executions", run.attempts > 1 ? run.attempts : null, ""],
    ];
    for (const [at, name] of index.run_metrics.entries()) {
      const value = run.metrics[at];
      figures.push([name, Array.isArray(value) ? value.join(", ") : value, ""]);
    }
    const known = figures.filter(([, value]) => value !== null);
    const verdict = [
      element("p", {}, element("span", { class: `pill ${run.outcome}` }, run.outcome)),
      ...(run.reason ? [section("Verdict", block(run.reason, "wrapped"))] : []),
      list(known.map(([label, value, unit]) => [label, View.figure(value ?? "") + unit])),
    ];
    if (run.started === null) {
      const origin = "It was imported, and not checked here.";
      return [...verdict, element("p", { class: "muted" }, origin)];
    }
    const started = new Date(run.started * 1000).toISOString().replace(/T(.*)\..*/, " $1 UTC");
    const files = run.files.map(([name, text]) => section(name, block(text)));
    const silent = run.peak_memory === null ? "No log of it is shown." : "It printed nothing.";
    const absent = index.logs ? silent : "This site was built without logs.";
    return [
      ...verdict,
      section("Command", block(shard.commands[run.command], "wrapped")),
      ...(files.length ? files : [element("p", { class: "muted" }, absent)]),
      section(
        "Provenance",
        list([["Run", run.id], ["Started", started], ...shard.provenances[run.provenance]]),
      ),
    ];
  }

  /** @param {Index} index */
  async function content(index) {
    /** @type {[Grid, RunIndex]} */
    const [grid, runs] = await Promise.all([Bundle.json(index.grid), Bundle.json(index.runs)]);
    const planner = Tasks.plannerNamed(index, View.get("run"));
    const name = View.get("task");
    const task = grid.tasks.findIndex((_, at) => Plots.taskName(grid, at) === name);
    if (planner < 0 || task < 0)
      return [element("p", { class: "empty" }, "This experiment has no such run.")];
    const own = index.planners[planner].repeats;
    const repeats = [...(grid.repeats[planner][task] ?? grid.outcomes[planner][task].repeat(own))];
    const asked = Number.parseInt(View.get("repeat"), 10);
    const typical = Math.max(0, repeats.indexOf(grid.outcomes[planner][task]));
    const repeat = asked >= 1 && asked <= own ? asked - 1 : typical;
    const menus = [
      ...(index.stamp ? [element("p", { class: "banner trials" }, index.stamp)] : []),
      ...switcher(
        "Planners",
        index.planners.map((each, at) => [{ run: each.name }, each.name, at === planner]),
      ),
      ...switcher(
        "Repeats",
        repeats.map((code, at) => [
          { repeat: String(at + 1) },
          `Repeat ${at + 1}: ${index.outcomes[Number(code)]}`,
          at === repeat,
        ]),
      ),
    ];
    const before = index.planners.slice(0, planner).reduce((sum, it) => sum + it.repeats, 0);
    const cell = before * grid.tasks.length + task * own + repeat;
    const part = runs.shards[runs.cells[cell] ?? -1];
    if (!part) return [...menus, element("p", { class: "empty" }, "This run is pending.")];
    /** @type {Shard} */
    const shard = await Bundle.json(part);
    return [...menus, ...details(index, shard.runs[runs.places[cell]], shard)];
  }

  const close = () => View.set({ run: "", task: "", repeat: "" });

  /** @param {Index} index @param {() => boolean} isStale */
  async function show(index, isStale) {
    const dialog = /** @type {HTMLDialogElement} */ (one("#run"));
    if (!View.get("run")) return dialog.close();
    const parts = await content(index);
    if (isStale()) return;
    one("#run-title").textContent = `${View.get("run")} on ${View.get("task")}`;
    const menu = document.activeElement?.closest("#run nav")?.ariaLabel;
    one("#run-body").replaceChildren(...parts);
    if (!dialog.open) dialog.showModal();
    else if (menu) Page.all(`nav[aria-label="${menu}"] [aria-current]`, dialog)[0]?.focus();
    dialog.onclose = () => {
      if (View.get("run") && !dialog.open) close();
    };
    dialog.onclick = (event) => {
      if (event.target === dialog && event.clientX < dialog.offsetLeft) close();
    };
  }

  Page.on("click", "#run-close", close);
  return { show };
})();
