// The two requests that the page makes.

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function request(path, options) {
  // From the origin, since a URL with a password in it cannot be fetched.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, options).catch(() => {
    throw new Error("The RTI does not answer.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${answer.exception}: ${answer.details}`);
  return answer;
}

/**
 * @param {string} view
 * @param {Record<string, string>} query
 */
export function look(view, query = {}) {
  return request(`api/look?${new URLSearchParams({ view, ...query })}`);
}

/**
 * Does what an operator asks, and says how it went.
 * @param {{federation: string, act: string, subject?: string}} order
 * @param {string} success
 */
export async function act(order, success) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  /** @type {(text: string, className?: string) => void} */
  const tell = (textContent, className = "") => void Object.assign(notice, { textContent, className, hidden: false });
  tell("Working…");
  const headers = { "content-type": "application/json" };
  await request("api/act", { method: "POST", headers, body: JSON.stringify(order) }).then(
    () => tell(success),
    (/** @type {Error} */ error) => tell(error.message, "failed"),
  );
}
