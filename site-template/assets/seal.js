// Opens a sealed page with the key in its address: the counterpart of src/site/lock.rs.

const Seal = (() => {
  const NONCE = 12;
  const keyInAddress = () => new URLSearchParams(location.hash.slice(1)).get("key") ?? "";

  /** The page's own key, once a ticket has been opened. @type {CryptoKey | undefined} */
  let pageKey;

  /** Reads either alphabet of base64. @param {string} text */
  function decode(text) {
    const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  }

  /** @param {string} text */
  const importKey = async (text) =>
    crypto.subtle.importKey("raw", decode(text), "AES-GCM", false, ["decrypt"]);

  /** @param {CryptoKey} key @param {string} label @param {string} sealed */
  async function decrypt(key, label, sealed) {
    const bytes = decode(sealed);
    const additionalData = new TextEncoder().encode(label);
    const cipher = { name: "AES-GCM", iv: bytes.subarray(0, NONCE), additionalData };
    return crypto.subtle.decrypt(cipher, key, bytes.subarray(NONCE));
  }

  /**
   * Finds the ticket that the address's key opens.
   * @param {string} tickets
   * @returns {Promise<string>} the name of the part that holds the page's markup
   */
  async function unlock(tickets) {
    const given = keyInAddress();
    // Another link to the same page loads nothing by itself.
    addEventListener("hashchange", () => {
      if (keyInAddress() !== given) location.reload();
    });
    if (!given) {
      throw new Error("These results are not public. Open them with the whole link, key included.");
    }
    if (!crypto.subtle) throw new Error("Sealed results open only over HTTPS, or from disk.");
    const open = async (/** @type {string} */ ticket) =>
      decrypt(await importKey(given), "ticket", ticket);
    const opened = await Promise.any(tickets.split(" ").map(open)).catch(() => {
      throw new Error(
        "This link's key does not open this page. It may be cut short, be for another page, or have been replaced. Ask for a new link.",
      );
    });
    const ticket = JSON.parse(new TextDecoder().decode(opened));
    pageKey = await importKey(ticket.key);
    return ticket.body;
  }

  /**
   * A part's bytes, decrypted if the page is sealed.
   * @param {string} name
   * @param {string} content in base64
   * @returns {Promise<BlobPart>}
   */
  async function read(name, content) {
    if (!pageKey) return decode(content);
    return decrypt(pageKey, name, content).catch(() => {
      throw new Error("A part of this page was altered or damaged, so it is not shown.");
    });
  }

  return { read, unlock };
})();
