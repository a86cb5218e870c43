// Objects with their values and owners, and how those have changed.

import { look } from "./api.js";
import { html, offer, show, table, withoutRoot } from "./dom.js";

/** @typedef {{name: string, private: boolean, owner: string | null, bytes: number | null, value: string | null, fault: string | null}} Attribute */
/** @typedef {{name: string, class: string, attributes: Attribute[]}} Instance */
/** @typedef {{seconds_ago: number, object: string, attributes: string[], from: string | null, to: string | null}} Change */

const MOST_CHARACTERS = 400;

/** @param {Attribute} attribute */
function valueOf({ value, fault, bytes }) {
  if (value === null) return html("span", { class: fault ? "danger" : "faint" }, fault ?? (bytes === null ? "–" : `${bytes} bytes`));
  if (value.length <= MOST_CHARACTERS) return html("span", { class: "value" }, value);
  return html("span", { class: "value", title: value }, `${value.slice(0, MOST_CHARACTERS)}…`);
}

/** @param {Instance} object */
function card(object) {
  const rows = object.attributes.map((it) => [
    html("span", {}, it.name, it.private ? html("span", { class: "faint" }, " private") : ""),
    it.owner ?? "–",
    valueOf(it),
  ]);
  const title = html("h3", {}, object.name, html("span", { class: "faint" }, ` ${withoutRoot(object.class)}`));
  return html("article", {}, title, table(["Attribute", "Owner", "Value"], rows, "", { class: "attributes" }));
}

/**
 * @param {string} federation
 * @returns {import("./dom.js").View}
 */
export function objects(federation) {
  const classes = html("select", { "aria-label": "Class" });
  const name = html("input", { type: "search", placeholder: "Whole name", "aria-label": "Object" });
  const [back, forward, list] = [html("button", {}, "Previous"), html("button", {}, "Next"), html("div")];
  /** After which handle each page begins, up to the one that is shown. */
  let pages = ["0"];
  let next = "";

  async function refresh() {
    /** @type {{classes: Record<string, number>, next: string | null, objects: Instance[]}} */
    const page = await look("objects", { federation, class: classes.value, name: name.value, after: pages.at(-1) ?? "" });
    /** @type {[string, string][]} */
    const counted = Object.entries(page.classes).map(([path, count]) => [path, `${withoutRoot(path)} (${count})`]);
    offer(classes, [["", "All classes"], ...counted]);
    [next, back.disabled, forward.disabled] = [page.next ?? "", pages.length === 1, !page.next];
    show(list, ...(page.objects.length > 0 ? page.objects.map(card) : [html("p", { class: "faint" }, "There is no such object.")]));
  }
  /** @param {() => string[]} turn */
  const turning = (turn) => () => {
    pages = turn();
    void refresh();
  };
  classes.onchange = name.oninput = turning(() => ["0"]);
  back.onclick = turning(() => pages.slice(0, -1));
  forward.onclick = turning(() => [...pages, next]);
  return { element: html("div", {}, html("div", { class: "bar" }, classes, name, back, forward), list), refresh };
}

/**
 * @param {string} federation
 * @returns {import("./dom.js").View}
 */
export function ownership(federation) {
  const element = html("div");
  return {
    element,
    async refresh() {
      /** @type {Change[]} */
      const changes = await look("ownership", { federation });
      const party = (/** @type {string | null} */ name) => (name === null ? "no one" : name || "a federate that has left");
      const rows = changes.map((it) => [`${it.seconds_ago.toFixed(0)} s ago`, it.object, party(it.from), party(it.to), it.attributes.join(", ")]);
      show(element, table(["When", "Object", "From", "To", "Attributes"], rows, "No attribute has changed its owner.", { class: "history" }));
    },
  };
}
