// The one way by which an experiment's page loads anything: the counterpart of src/site/bundle.rs.
// Parts arrive through script tags, because a page opened from disk cannot fetch.

const Bundle = (() => {
  /** What the parts' scripts have delivered, in base64. @type {Map<string, string>} */
  const delivered = new Map();

  /**
   * Remembers the answers of `load`, but not its failures.
   * @template Value
   * @param {(name: string) => Promise<Value>} load
   * @returns {(name: string) => Promise<Value>}
   */
  function remembered(load) {
    /** @type {Map<string, Promise<Value>>} */
    const known = new Map();
    return (name) => {
      const answer = known.get(name) ?? load(name);
      known.set(name, answer);
      answer.catch(() => known.delete(name));
      return answer;
    };
  }

  /** @type {(src: string) => Promise<unknown>} */
  const script = remembered(
    (src) =>
      new Promise((resolve, reject) => {
        const tag = Page.element("script", { src });
        tag.onload = resolve;
        tag.onerror = () => reject(new Error("A part of this page did not load. Try reloading."));
        document.head.append(tag);
      }),
  );

  /** A part's content. @type {(name: string) => Promise<Blob>} */
  const blob = remembered(async (name) => {
    await script(`data/${name}.js`);
    const bytes = await Seal.read(name, delivered.get(name) ?? "");
    delivered.delete(name);
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(unpacked).blob();
  });

  /** @param {string} name */
  const text = async (name) => (await blob(name)).text();
  const json = remembered(async (name) => JSON.parse(await text(name)));

  /** Makes sure that the body is in `#bundle`. */
  async function reveal() {
    const bundle = Page.one("#bundle");
    const { tickets } = bundle.dataset;
    if (tickets) bundle.innerHTML = await text(await Seal.unlock(tickets));
  }

  /**
   * Reads the index that names the other parts.
   * @returns {Promise<Index>}
   */
  async function open() {
    await reveal();
    return JSON.parse(Page.one("#index").textContent ?? "");
  }

  /** Called by each part's script. @param {string} name @param {string} content */
  const deliver = (name, content) => delivered.set(name, content);

  return { blob, deliver, json, open, reveal, script, text };
})();
