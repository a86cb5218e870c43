// A map of the regions, in two of their dimensions.

import { look } from "./api.js";
import { html, offer, show, svg } from "./dom.js";

/** @typedef {{federate: string, object: string | null, subscribed: boolean, ranges: Record<string, [number, number]>}} Region */

const [SIDE, LEFT, BOTTOM] = [600, 70, 30];

/**
 * The axis spans what the regions use. One that leaves the dimension out covers all of it.
 * @param {Region[]} regions
 * @param {string} dimension
 */
function axis(regions, dimension) {
  const rangeOf = (/** @type {Region} */ it) => (Object.hasOwn(it.ranges, dimension) ? it.ranges[dimension] : undefined);
  const ranges = regions.flatMap((it) => rangeOf(it) ?? []);
  const [low, high] = [Math.min(...ranges), Math.max(...ranges)];
  /** @param {Region} region */
  const place = (region) => {
    const [from, to] = (rangeOf(region) ?? [low, high]).map((it) => (SIDE * (it - low)) / (high - low || 1));
    return [from, Math.max(to - from, 2)];
  };
  const text = (/** @type {number} */ bound) => (bound < 1e7 ? String(bound) : bound.toExponential(1));
  return { place, low: text(low), high: text(high) };
}

/**
 * @param {{place: number[], kind: string, regions: Region[]}} pile
 * @param {Map<string, number>} written How many names stand at each corner.
 */
function box({ place: [left, across, top, down], kind, regions }, written) {
  // Each kind keeps its own distance from the bounds, so that none hides another.
  const inset = Math.min(kind === "placed" ? 26 : kind === "wanted" ? 5 : 2, Math.min(across, down) / (kind === "placed" ? 6 : 20));
  const [x, y, width, height] = [left + inset, top + inset, across - 2 * inset, down - 2 * inset];
  const lines = regions.map((region) => {
    const ranges = Object.entries(region.ranges).map(([name, [lower, upper]]) => `${name} ${lower}..${upper}`);
    const use = region.object ? `updates ${region.object} in` : region.subscribed ? "subscribes to" : "has";
    return `${region.federate || "No one"} ${use} ${ranges.join(", ")}`;
  });
  const above = written.get(`${left} ${top}`) ?? 0;
  const names = kind === "placed" && width > 90 ? regions.slice(0, Math.max(Math.floor(height / 18) - above, 0)) : [];
  written.set(`${left} ${top}`, above + names.length);
  return svg(
    "g",
    {},
    svg("rect", { class: kind, x, y, width, height }, svg("title", {}, lines.join("\n"))),
    ...names.map((it, index) => svg("text", { x: x + 6, y: y + 12 + 18 * (above + index) }, it.object?.slice(0, width / 8) ?? "")),
  );
}

/**
 * @param {Region[]} regions
 * @param {string} across
 * @param {string} down
 */
function map(regions, across, down) {
  const [columns, rows] = [axis(regions, across), axis(regions, down)];
  /** @type {Map<string, {place: number[], kind: string, regions: Region[]}>} Alike regions share a box. */
  const piles = new Map();
  for (const [index, region] of regions.entries()) {
    // With one dimension, each region has a row.
    const row = across === down ? [(SIDE * index) / regions.length, Math.min(SIDE / regions.length, 40)] : rows.place(region);
    const [place, kind] = [[...columns.place(region), ...row], region.object ? "placed" : region.subscribed ? "wanted" : "unused"];
    const key = `${kind} ${place}`;
    piles.set(key, { place, kind, regions: [...(piles.get(key)?.regions ?? []), region] });
  }
  const written = new Map();
  const area = (/** @type {{place: number[]}} */ it) => it.place[1] * it.place[3];
  /** @type {(x: number, y: number, anchor: string, text: string) => Element} */
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
  const side = [label(-8, 6, "end", rows.low), label(-8, SIDE / 2, "end", down), label(-8, SIDE - 6, "end", rows.high)];
  return svg(
    "svg",
    { class: "map", viewBox: `${-LEFT} -4 ${SIDE + LEFT + 4} ${SIDE + BOTTOM}`, role: "img", "aria-label": "Regions" },
    svg("rect", { class: "frame", width: SIDE, height: SIDE }),
    // The small ones lie on top, where the pointer finds them.
    ...[...piles.values()].sort((a, b) => area(b) - area(a)).map((it) => box(it, written)),
    label(0, SIDE + 14, "start", columns.low),
    label(SIDE / 2, SIDE + 14, "middle", across),
    label(SIDE, SIDE + 14, "end", columns.high),
    ...(across === down ? [] : side),
  );
}

/**
 * @param {string} federation
 * @returns {import("./dom.js").View}
 */
export function regions(federation) {
  const [across, down, whose] = ["Across", "Down", "Federate"].map((it) => html("select", { "aria-label": it }));
  const [bar, picture] = [html("div", { class: "bar" }, across, down, whose), html("div")];

  async function refresh() {
    /** @type {{total: number, regions: Region[]}} */
    const { total, regions: all } = await look("regions", { federation });
    /** @type {(names: string[]) => [string, string][]} */
    const options = (names) => [...new Set(names)].filter(Boolean).sort().map((it) => [it, it]);
    const dimensions = options(all.flatMap((it) => Object.keys(it.ranges)));
    offer(across, dimensions);
    offer(down, dimensions, dimensions[1]?.[0]);
    offer(whose, [["", "All federates"], ...options(all.map((it) => it.federate))]);
    bar.hidden = dimensions.length === 0;
    const isPlaced = (/** @type {Region} */ it) => [across, down].some((select) => Object.hasOwn(it.ranges, select.value));
    const shown = all.filter((it) => isPlaced(it) && [it.federate, ""].includes(whose.value));
    const legend = `${shown.length} of ${total} regions: subscriptions in blue, objects in orange, others dashed.`;
    show(picture, html("p", { class: "faint" }, legend), ...(shown.length > 0 ? [map(shown, across.value, down.value)] : []));
  }
  across.onchange = down.onchange = whose.onchange = refresh;
  return { element: html("div", {}, bar, picture), refresh };
}
