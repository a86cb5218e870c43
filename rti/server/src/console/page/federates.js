// The federates, with their rates, backlogs and round trips.

import { look } from "./api.js";
import { html, order, show, table } from "./dom.js";
import { SAMPLES, plot } from "./plot.js";

/**
 * @typedef {object} Federate
 * @property {number} handle
 * @property {string} name
 * @property {string} type
 * @property {string} role
 * @property {string} account
 * @property {string} host
 * @property {string} protocol
 * @property {boolean} connected
 * @property {number} owned_objects
 * @property {number} sent
 * @property {number} received
 * @property {number} received_bytes
 * @property {number} backlog_bytes
 * @property {number | null} round_trip
 * @property {string | null} time
 * @property {string | null} lookahead
 * @property {string | null} galt
 * @property {boolean} constrained
 * @property {boolean} advancing
 */
/** @typedef {Federate & {at: number}} Sample */

const MOST_ROWS = 100;

/**
 * @param {Sample[]} samples
 * @param {"sent" | "received" | "received_bytes"} count
 */
function rates(samples, count) {
  // A restore takes the counts back.
  return samples.slice(1).map((it, index) => Math.max(it[count] - samples[index][count], 0) / (it.at - samples[index].at));
}

/** @param {Sample[]} samples */
function row(samples) {
  const it = samples[samples.length - 1];
  const standard = it.protocol === "fedpro" && "Federate Protocol";
  const traits = [it.type, it.role === "observer" && it.role, it.account && `as ${it.account}`, standard];
  const state = it.connected ? "" : html("small", { class: "danger" }, "disconnected");
  const recent = samples.slice(-SAMPLES);
  return [
    html("div", { title: it.host }, it.name, html("small", {}, [...new Set(traits.filter(Boolean))].join(" · ")), state),
    String(it.owned_objects),
    plot(rates(samples, "sent"), "/s"),
    plot(rates(samples, "received"), "/s"),
    plot(rates(samples, "received_bytes"), "B/s"),
    plot(recent.map((sample) => sample.backlog_bytes), "B"),
    plot(recent.flatMap((sample) => sample.round_trip ?? []), "s"),
    order("Evict", "evict", it.name),
  ];
}

/**
 * @param {string} federation
 * @returns {import("./dom.js").View}
 */
export function federates(federation) {
  /** @type {Map<number, Sample[]>} */
  let histories = new Map();
  const filter = html("input", { type: "search", placeholder: "Name or type", "aria-label": "Filter" });
  const [count, list] = [html("span", { class: "faint" }), html("div")];
  const draw = () => {
    const fits = (/** @type {Sample[]} */ [it]) => `${it.name} ${it.type}`.toLowerCase().includes(filter.value.toLowerCase());
    const shown = [...histories.values()].filter(fits).slice(0, MOST_ROWS);
    count.textContent = shown.length < histories.size ? `${shown.length} of ${histories.size}` : "";
    const headings = ["Federate", "Owns", "Sends", "Receives", "Bandwidth", "Backlog", "Round trip", ""];
    show(list, table(headings, shown.map(row), "There is no such federate."));
  };
  filter.oninput = draw;
  return {
    element: html("div", {}, html("div", { class: "bar" }, filter, count), list),
    async refresh() {
      /** @type {Federate[]} */
      const all = await look("federates", { federation });
      const at = performance.now() / 1000;
      histories = new Map(all.map((it) => [it.handle, [...(histories.get(it.handle) ?? []).slice(-SAMPLES), { ...it, at }]]));
      draw();
    },
  };
}
