// Who publishes to whom, and the switches of the classes.

import { look } from "./api.js";
import { html, order, show, svg, table, withoutRoot } from "./dom.js";

/** @typedef {{count: number, names: string[]}} Some */
/** @typedef {{class: string, publishers: Some, subscribers: Some}} Flow */

const [WIDTH, LINE, MOST_LINES] = [900, 24, 40];
/** The right edge of the publishers, both edges of the classes, and the left of the subscribers. */
const EDGES = [150, 360, 540, 750];

/**
 * @param {Flow[]} flows
 * @param {string[]} off
 */
function graph(flows, off) {
  /** @param {"publishers" | "subscribers"} side */
  const names = (side) => [...new Set(flows.flatMap((it) => it[side].names))].sort().slice(0, MOST_LINES);
  const [left, right] = [names("publishers"), names("subscribers")];
  const height = LINE * Math.max(left.length, flows.length, right.length);
  /** @type {(index: number, all: unknown[]) => number} */
  const level = (index, all) => (height * (index + 0.5)) / all.length;
  /** @type {(x: number, y: number, anchor: string, text: string) => Element} */
  const label = (x, y, anchor, text) =>
    svg("text", { x, y, "text-anchor": anchor }, text.length > 21 ? `${text.slice(0, 20)}…` : text, svg("title", {}, text));
  /** @type {(some: Some, all: string[], far: number, near: number, y: number) => Element[]} */
  const curves = (some, all, far, near, y) =>
    some.names.filter((it) => all.includes(it)).map((name) => {
      const [from, middle] = [level(all.indexOf(name), all), (far + near) / 2];
      return svg("path", { d: `M${far},${from} C${middle},${from} ${middle},${y} ${near},${y}` });
    });
  const classes = flows.map((flow, index) => {
    const y = level(index, flows);
    const kind = `${flow.class.startsWith("HLAinteractionRoot") ? "interaction" : ""} ${off.includes(flow.class) ? "off" : ""}`;
    const lines = [...curves(flow.publishers, left, EDGES[0], EDGES[1], y), ...curves(flow.subscribers, right, EDGES[3], EDGES[2], y)];
    return svg("g", { class: kind }, ...lines, label(WIDTH / 2, y, "middle", flow.class.split(".").at(-1) ?? ""));
  });
  return svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": "Publishers, classes and subscribers" },
    ...classes,
    ...left.map((name, index) => label(EDGES[0] - 6, level(index, left), "end", name)),
    ...right.map((name, index) => label(EDGES[3] + 6, level(index, right), "start", name)),
  );
}

/** @param {Some} some */
function list({ count, names }) {
  return count > 0 ? [...names].sort().join(", ") + (count > names.length ? ` and ${count - names.length} more` : "") : "–";
}

/**
 * @param {string} federation
 * @returns {import("./dom.js").View}
 */
export function flows(federation) {
  const element = html("div");
  return {
    element,
    async refresh() {
      /** @type {{objects: Flow[], interactions: Flow[], switched_off: string[]}} */
      const { objects, interactions, switched_off: off } = await look("flows", { federation });
      const [all, none] = [[...objects, ...interactions], { count: 0, names: [] }];
      const idle = off.filter((path) => !all.some((it) => it.class === path));
      const rows = [...all, ...idle.map((path) => ({ class: path, publishers: none, subscribers: none }))].map((it) => [
        withoutRoot(it.class),
        list(it.publishers),
        list(it.subscribers),
        off.includes(it.class) ? order("Switch on", "on", it.class) : order("Switch off", "off", it.class),
      ]);
      const legend = html("p", { class: "faint" }, "From publishers to subscribers: objects in blue, interactions in orange.");
      const classes = table(["Class", "Publishers", "Subscribers", ""], rows, "Nothing is published.");
      show(element, ...(all.length > 0 ? [legend, graph(all.slice(0, MOST_LINES), off)] : []), classes);
    },
  };
}
