// The three figures. They place values that the analysis has computed.

const Plots = (() => {
  const { brief, logTicks, plain } = Charts;
  const NARROW = 560;

  /** Those of `tasks` in one domain, or all. @param {Grid} grid @param {number[]} tasks @param {string} domain */
  const within = (grid, tasks, domain) =>
    tasks.filter((task) => !domain || grid.groups[grid.tasks[task][0]] === domain);

  /** @param {Grid} grid @param {number} task */
  const taskName = (grid, task) => `${grid.domains[grid.tasks[task][0]]}/${grid.tasks[task][1]}`;

  /** @param {Index} index @param {Grid} grid @param {number} planner @param {number} task */
  const outcome = (index, grid, planner, task) =>
    index.outcomes[Number(grid.outcomes[planner][task])];

  /**
   * @param {Index} index
   * @param {Grid} grid
   * @param {Values} times
   * @param {string} domain
   * @returns {Chart["figure"]}
   */
  const cactus = (index, grid, times, domain) => (colour, width) => {
    const tasks = within(grid, grid.counted, domain);
    /** @param {Values[0]} values @param {string} name @param {boolean} isPlanner */
    const line = (values, name, isPlanner) => {
      const solved = tasks.filter((task) => values[task] !== null);
      solved.sort((a, b) => Number(values[a]) - Number(values[b]));
      const x = solved.map((task) => Math.max(Number(values[task]), index.floor));
      const labels = solved.map((task, rank) => {
        const time = View.figure(Number(values[task]));
        return `<b>${plain(name)}</b><br>${rank + 1} solved by ${time} s<br>${plain(taskName(grid, task))}`;
      });
      const runs = solved.map((task) => isPlanner && { run: name, task: taskName(grid, task) });
      return {
        name: `${brief(name, 36)} (${solved.length})`,
        mode: "lines",
        x: [x[0] ?? index.floor, ...x, Math.max(index.limit, x.at(-1) ?? 0)],
        y: [0, ...solved.map((_, rank) => rank + 1), solved.length],
        hovertext: ["", ...labels, ""],
        customdata: [null, ...runs, null],
        hoverinfo: "text",
      };
    };
    /** @type {Trace[]} */
    const data = index.started.map((at) => {
      const planner = index.planners[at];
      const dash = ["solid", "dash", "dashdot"][planner.mark];
      const style = { shape: "hv", width: 2, dash, color: colour(`planner${planner.colour}`) };
      return { ...line(times[at], planner.name, true), line: style };
    });
    if (data.length > 1) {
      const style = { shape: "hv", width: 1.25, dash: "dot", color: colour("muted") };
      data.unshift({
        ...line(grid.best_times, "Virtual best", false),
        line: style,
        legendrank: 2000,
      });
    }
    // An imported run may be solved after the limit.
    const high = times
      .flat()
      .reduce(
        (/** @type {number} */ most, time) => Math.max(most, Number(time)),
        Math.max(index.limit, 10 * index.floor),
      );
    const first = tasks.reduce(
      (least, task) => Math.min(least, grid.best_times[task] ?? high),
      high,
    );
    const low = Math.max(index.floor, Math.min(first * 0.7, high / 10));
    const narrow = width < NARROW;
    const legendHeight = 20 * data.length;
    const height = narrow
      ? Math.max(390, legendHeight + 30) + legendHeight
      : Math.max(420, legendHeight + 120);
    const below = { x: 0, y: -0.22, yanchor: "top" };
    const layout = {
      height,
      showlegend: true,
      ...(narrow && { margin: { b: legendHeight + 80 } }),
      legend: narrow ? below : { x: 1.02, y: 1 },
      xaxis: {
        type: "log",
        title: { text: "Time to the first solution (s)" },
        range: [Math.log10(low) - 0.03, Math.log10(high) + 0.01],
        ...logTicks(low, high),
      },
      yaxis: {
        title: { text: "Tasks solved" },
        rangemode: "tozero",
        tickformat: "d",
        dtick: tasks.length < 8 ? 1 : null,
      },
    };
    const note = `Of ${tasks.length} tasks. Higher and further left is better. Select a point for its run.`;
    return { data, layout, note };
  };

  /**
   * Evenly fewer of `ticks`, so that no label touches another or one of the `fixed` ones.
   * @template {{pixel: number, text: string}} Tick
   * @param {Tick[]} ticks
   * @param {Tick[]} fixed
   */
  function spaced(ticks, fixed) {
    /** @param {Tick} a @param {Tick} b */
    const touch = (a, b) => Math.abs(a.pixel - b.pixel) < 3.7 * (a.text + b.text).length + 6;
    const free = ticks.filter((tick) => !fixed.some((other) => touch(tick, other)));
    for (let stride = 1; ; stride++) {
      const kept = free.filter((_, at) => at % stride === 0);
      if (kept.every((tick, at) => at === 0 || !touch(tick, kept[at - 1]))) return kept;
    }
  }

  /**
   * An axis for `values`, with an edge beyond them for unsolved tasks and, if it is logarithmic,
   * one before them for zeros.
   * @param {number[]} values
   * @param {boolean} narrow
   * @param {number} pixels its least length
   */
  function scale(values, narrow, pixels) {
    const log = values.every((value) => value >= 0);
    const inner = log ? values.filter((value) => value > 0).map(Math.log10) : values;
    const least = inner.reduce((a, b) => Math.min(a, b), inner[0] ?? 0);
    const most = inner.reduce((a, b) => Math.max(a, b), least + 0.5);
    const gap = (most - least) / (narrow ? 5.5 : 9);
    /** @param {number} position */
    const value = (position) => (log ? 10 ** position : position);
    const zeros = log && values.includes(0);
    const [zero, edge] = [value(least - gap), value(most + gap * 1.2)];
    const even = [0, 1, 2, 3, 4].map((step) =>
      Number((least + (step * (most - least)) / 4).toPrecision(3)),
    );
    const ticks = log
      ? logTicks(value(least - gap / 4), value(most + gap / 8))
      : { tickvals: even, ticktext: even.map(String) };
    const range = [least - gap * (zeros ? 1.5 : 0.5), most + gap * 1.7];
    /** @param {number} at @param {string} text */
    const tick = (at, text) => {
      const share = ((log ? Math.log10(at) : at) - range[0]) / (range[1] - range[0]);
      return { at, text, pixel: share * pixels };
    };
    const fixed = [...(zeros ? [tick(zero, "0")] : []), tick(edge, "unsolved")];
    const round = ticks.tickvals.map((at, place) => tick(at, ticks.ticktext[place]));
    const shown = [...spaced(round, fixed), ...fixed].sort((a, b) => a.at - b.at);
    const axis = {
      type: log ? "log" : "linear",
      range,
      tickangle: 0,
      tickvals: shown.map(({ at }) => at),
      ticktext: shown.map(({ text }) => text),
    };
    /** @param {number | null} figure */
    const place = (figure) => (figure === null ? edge : log && figure === 0 ? zero : figure);
    return {
      axis,
      place,
      band: [value(most + gap * 0.7), value(range[1])],
      ends: range.map(value),
    };
  }

  /**
   * Sorts a pair's tasks into the groups that `src/analysis/pairs.rs` counts. `side` is the planner
   * that a task speaks for, and `kind` how.
   * @param {Index} index
   * @param {Grid} grid
   * @param {Choice} choice
   */
  const duels = (index, grid, { values, metric, pair, domain }) =>
    within(grid, grid.distinct, domain).map((task) => {
      /** @param {number} planner */
      const own = (planner) => grid.stand_ins[planner][task] ?? task;
      const figures = pair.map((at) => /** @type {number | null} */ (values[at][own(at)]));
      const outcomes = pair.map((planner) => outcome(index, grid, planner, own(planner)));
      const solved = outcomes.map((name) => name === "solved");
      const floor = metric.is_time ? index.floor : Number.NEGATIVE_INFINITY;
      const placed = figures.map((figure) => (figure === null ? null : Math.max(figure, floor)));
      const isDrawn = figures.every((figure, side) => figure !== null || !solved[side]);
      const duel = { task, figures, outcomes, placed, isDrawn, kind: "", side: -1 };
      if (solved[0] !== solved[1]) return { ...duel, kind: "only", side: solved.indexOf(true) };
      const [x, y] = placed;
      if (x === null || y === null) return duel;
      const cpus = pair.map((at) => (grid.cpus.length ? grid.cpus[at][own(at)] : 0));
      if (metric.is_time && (cpus[0] === null || cpus[0] !== cpus[1]))
        return { ...duel, kind: "cpu" };
      const rounding = metric.is_cost ? 1e-12 * Math.max(Math.abs(x), Math.abs(y)) : 0;
      if (Math.abs(x - y) <= rounding) return duel;
      return { ...duel, kind: metric.verdict, side: x < y === (metric.better === "lower") ? 0 : 1 };
    });

  /**
   * @param {Index} index
   * @param {Grid} grid
   * @param {Choice} choice
   * @returns {Chart["figure"]}
   */
  const scatter = (index, grid, choice) => (colour, width) => {
    const { metric, pair, domain, details } = choice;
    const [a, b] = pair.map((planner) => index.planners[planner]);
    const all = duels(index, grid, choice);
    const points = all.filter(({ isDrawn }) => isDrawn);
    const { axis, place, band, ends } = scale(
      points.flatMap(({ placed }) => placed.filter((figure) => figure !== null)),
      width < NARROW,
      // On a narrow screen, the upright axis has its labels lengthwise too.
      width < NARROW ? Math.min(width - 90, Math.max(width, 400) - 195) : width - 110,
    );
    const groups = [
      { name: `A ${metric.verdict}`, kind: metric.verdict, side: 0 },
      { name: `B ${metric.verdict}`, kind: metric.verdict, side: 1 },
      { name: "A only", kind: "only", side: 0 },
      { name: "B only", kind: "only", side: 1 },
      { name: "Neither", kind: "", side: -1 },
      { name: "CPU models differ", kind: "cpu", side: -1 },
    ];
    const traces = groups.map(({ name, kind, side }) => {
      const members = all.filter((duel) => duel.kind === kind && duel.side === side);
      const own = members.filter(({ isDrawn }) => isDrawn);
      const planner = [a, b][side];
      const label = (/** @type {(typeof own)[0]} */ { task, figures, outcomes }) => {
        const sides = [a, b].map(
          ({ name }, at) => `${plain(name)}: ${View.figure(figures[at] ?? outcomes[at])}`,
        );
        return [`<b>${plain(taskName(grid, task))}</b>`, ...sides].join("<br>");
      };
      const total = domain ? details?.counts[kind]?.[side] : undefined;
      const tally = kind ? members.length : own.length;
      const shape = planner && ["circle", "diamond", "square"][planner.mark];
      const neutral = kind ? "cross-thin-open" : "x-thin-open";
      return {
        name: `${name} (${tally}${total === undefined ? "" : ` of ${total}`})`,
        mode: "markers",
        x: own.map(({ placed }) => place(placed[0])),
        y: own.map(({ placed }) => place(placed[1])),
        hovertext: own.map(label),
        hoverinfo: "text",
        customdata: own.map(({ task }) => ({
          run: (planner ?? a).name,
          task: taskName(grid, task),
        })),
        marker: {
          color: colour(planner ? `planner${planner.colour}` : "muted"),
          symbol: planner ? shape + (kind === "only" ? "-open" : "") : neutral,
          size: points.length > 1000 ? 4 : 8,
          opacity: 0.75,
        },
      };
    });
    const data = traces.filter((trace) => trace.x.length);
    const shade = {
      type: "rect",
      layer: "below",
      fillcolor: colour("sunken"),
      line: { width: 0 },
    };
    const diagonal = { type: "line", layer: "below", line: { width: 1, color: colour("muted") } };
    const most = width < NARROW ? 24 : 44;
    const layout = {
      height: Math.min(Math.max(width, 400), 600),
      showlegend: true,
      margin: { t: width < NARROW ? 104 : 76 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      xaxis: { ...axis, title: { text: `A: ${brief(a.name, most)}<br>${plain(metric.label)}` } },
      yaxis: {
        ...structuredClone(axis),
        tickangle: width < NARROW ? -90 : 0,
        title: { text: `B: ${brief(b.name, most)}` },
      },
      shapes: [
        { ...shade, x0: band[0], x1: band[1], y0: ends[0], y1: ends[1] },
        { ...shade, x0: ends[0], x1: ends[1], y0: band[0], y1: band[1] },
        { ...diagonal, x0: ends[0], y0: ends[0], x1: ends[1], y1: ends[1] },
      ],
    };
    const lacking = all.length - points.length;
    const remarks = [
      "Each point is a task; select one for its run.",
      metric.is_time && `Times below ${index.floor} s count as ${index.floor} s.`,
      grid.distinct.length < grid.counted.length && "Copies of a task count once.",
      lacking && `Solved with no value, and not drawn: ${lacking}.`,
    ];
    return { data, layout, note: remarks.filter(Boolean).join(" ") };
  };

  /**
   * @param {Index} index
   * @returns {Chart["figure"]}
   */
  const breakdown = (index) => (colour, width) => {
    const planners = index.ranking.map((planner) => index.planners[planner]);
    const bars = index.outcomes.map((name, at) => ({
      type: "bar",
      orientation: "h",
      name,
      x: planners.map((planner) => planner.runs[at]),
      y: planners.map((_, rank) => rank),
      hovertext: planners.map(
        (planner) => `<b>${plain(planner.name)}</b><br>${planner.runs[at]} ${name}`,
      ),
      hoverinfo: "text",
      customdata: planners.map((planner) => ({ view: "tasks", show: name, of: planner.name })),
      marker: { color: colour(name), line: { color: colour("surface"), width: 1 } },
    }));
    const layout = {
      height: (width < NARROW ? 190 : 130) + 28 * planners.length,
      barmode: "stack",
      bargap: 0.3,
      showlegend: true,
      margin: { t: width < NARROW ? 84 : 60 },
      legend: { orientation: "h", traceorder: "normal", x: 0, y: 1, yanchor: "bottom" },
      xaxis: { title: { text: "Runs" } },
      yaxis: {
        range: [planners.length - 0.5, -0.5],
        showgrid: false,
        ticklabelstandoff: 8,
        tickvals: planners.map((_, rank) => rank),
        ticktext: planners.map((planner) => brief(planner.name, width < NARROW ? 18 : 45)),
      },
    };
    const data = bars.filter((bar) => bar.x.some(Boolean));
    return { data, layout, note: "Select a bar for its tasks." };
  };

  return { breakdown, cactus, outcome, scatter, taskName };
})();
