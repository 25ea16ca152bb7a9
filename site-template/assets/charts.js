// Draws figures with Plotly, which is loaded when a chart first comes into sight.

const Charts = (() => {
  /** What each chart is to show. @type {Map<HTMLElement, Chart>} */
  const wanted = new Map();
  /** @type {Set<Element>} */
  const inSight = new Set();
  /** The state in which each chart was last drawn. @type {Map<HTMLElement, string>} */
  const drawn = new Map();

  /** Plotly reads some HTML in its labels. @param {string} text */
  const plain = (text) =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

  /** A name short enough for a legend or an axis. @param {string} text @param {number} most */
  const brief = (text, most) =>
    plain(
      text.length > most ? `${text.slice(0, most / 3)}…${text.slice((-2 * most) / 3 + 1)}` : text,
    );

  /** @param {string} theme @returns {(variable: string) => string} */
  const colours = (theme) => (variable) => {
    const probe = Page.element("i", { style: `color-scheme:${theme};color:var(--${variable})` });
    document.body.append(probe);
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  };

  /**
   * Round ticks for a logarithmic axis.
   * @param {number} low
   * @param {number} high
   */
  function logTicks(low, high) {
    const decades = Math.log10(high / low);
    const steps = decades < 1 ? [1, 1.5, 2, 3, 5, 7] : decades < 2.5 ? [1, 2, 5] : [1];
    const stride = Math.max(1, Math.ceil(decades / 7));
    const values = [];
    for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power += stride) {
      values.push(...steps.map((step) => Number(`${step}e${power}`)));
    }
    const tickvals = values.filter((value) => low <= value && value <= high);
    const compact = new Intl.NumberFormat("en", {
      notation: "compact",
      maximumSignificantDigits: 3,
    });
    return { tickvals, ticktext: tickvals.map((value) => compact.format(value)) };
  }

  /** @param {Chart} chart @param {string} theme @param {number} width */
  function figure(chart, theme, width) {
    const colour = colours(theme);
    const { data, layout, note } = chart.figure(colour, width);
    const axis = {
      gridcolor: colour("line"),
      linecolor: colour("line"),
      zeroline: false,
      automargin: true,
    };
    const font = {
      family: getComputedStyle(document.body).fontFamily,
      size: 12,
      color: colour("ink"),
    };
    const stamp = {
      text: width < 640 ? chart.stamp.replace(". ", ".<br>") : chart.stamp,
      x: 0.015,
      y: 1,
      yanchor: "top",
      pad: { t: 14 },
      font: { size: 12, color: colour("warning") },
    };
    const common = {
      width,
      font,
      title: stamp,
      paper_bgcolor: colour("surface"),
      plot_bgcolor: colour("surface"),
      hovermode: "closest",
      hoverlabel: { bgcolor: colour("surface"), bordercolor: colour("muted"), font, align: "left" },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: colour("muted"), activecolor: colour("accent") },
      // On a touch screen, dragging must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
    const axes = { xaxis: { ...axis, ...layout.xaxis }, yaxis: { ...axis, ...layout.yaxis } };
    const margin = { l: 56, r: 20, t: 32, b: 52, ...layout.margin };
    if (chart.stamp) margin.t += width < 640 ? 22 : 10;
    return { data, layout: { ...common, ...layout, ...axes, margin }, note };
  }

  /** @param {HTMLElement} frame */
  async function draw(frame) {
    if (!inSight.has(frame)) return;
    await Bundle.script(Page.one("#bundle").dataset.plotly ?? "");
    const chart = wanted.get(frame);
    const plot = Page.one(".plot", frame);
    const state = `${chart?.name} ${Page.theme()} ${plot.clientWidth}`;
    if (!chart || !plot.clientWidth || drawn.get(frame) === state) return;
    drawn.set(frame, state);
    const { data, layout, note } = figure(chart, Page.theme(), plot.clientWidth);
    Page.one(".note", frame).textContent = note;
    const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d"]];
    const config = { displaylogo: false, modeBarButtons, doubleClick: "reset", showTips: false };
    const graph = await Plotly.newPlot(plot, data, layout, config);
    graph.on(
      "plotly_click",
      ({ points: [point] }) => point.customdata && View.set(point.customdata),
    );
  }

  /** @param {HTMLElement} frame */
  const redraw = (frame) => draw(frame).catch(View.fail);
  const redrawAll = () => [...wanted.keys()].map(redraw);
  addEventListener("themechange", redrawAll);
  addEventListener("resize", redrawAll);

  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      inSight[isIntersecting ? "add" : "delete"](target);
    }
    redrawAll();
  });

  /** @param {HTMLElement} frame @param {Chart} chart */
  function show(frame, chart) {
    wanted.set(frame, chart);
    watcher.observe(frame);
    redraw(frame);
  }

  /** Saves a chart on white, whatever the theme, as it is zoomed and toggled. @param {HTMLElement} button */
  async function download(button) {
    const frame = button.closest("figure");
    const chart = frame && wanted.get(frame);
    if (!chart) return;
    await Bundle.script(Page.one("#bundle").dataset.plotly ?? "");
    const format = button.dataset.image ?? "svg";
    const { data, layout } = figure(chart, "light", chart.printWidth);
    const shown = /** @type {Partial<Figure>} */ (Page.one(".plot", frame));
    for (const [at, trace] of data.entries()) trace.visible = shown.data?.[at]?.visible ?? true;
    layout.xaxis.range = shown.layout?.xaxis.range ?? layout.xaxis.range;
    layout.yaxis.range = shown.layout?.yaxis.range ?? layout.yaxis.range;
    const size = { width: layout.width, height: layout.height, scale: format === "png" ? 3 : 1 };
    const image = await Plotly.toImage({ data, layout }, { format, ...size, imageDataOnly: true });
    const content = format === "png" ? Uint8Array.from(atob(image), (c) => c.charCodeAt(0)) : image;
    View.save(new Blob([content]), `${chart.file}.${format}`);
  }
  Page.on("click", "[data-image]", (button) => download(button).catch(View.fail));

  /** Resolves when `frame` is in sight. @param {HTMLElement} frame @returns {Promise<void>} */
  const sighted = (frame) =>
    new Promise((resolve) => {
      new IntersectionObserver((entries, observer) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        resolve();
      }).observe(frame);
    });

  return { brief, logTicks, plain, show, sighted };
})();
