// Logical times, and the answers of `muster why`.

import { look } from "./api.js";
import { html, offer, show, table } from "./dom.js";

/** @typedef {import("./federates.js").Federate} Federate */

/** @param {Federate} it */
function row(it) {
  const roles = [it.lookahead !== null && "regulating", it.constrained && "constrained"].filter(Boolean).join(", ");
  return [it.name, it.time ?? "", it.lookahead ?? "–", it.galt ?? "–", roles, it.advancing ? "advancing" : "granted"];
}

/**
 * @param {string} federation
 * @returns {import("./dom.js").View}
 */
export function time(federation) {
  const [state, answer] = [html("div"), html("div", { id: "causes" })];
  const who = html("select", { "aria-label": "Federate" });
  const what = html("input", { placeholder: "An object or a class", "aria-label": "Object or class" });
  const ask = html("button", {}, "Ask");
  ask.onclick = async () => {
    const asking = look("why", { federation, federate: who.value, object: what.value });
    /** @type {string[]} */
    const causes = await asking.then((it) => it.causes, (/** @type {Error} */ error) => [error.message]);
    show(answer, ...causes.map((it) => html("p", {}, it)));
  };
  what.onkeydown = (event) => void (event.key === "Enter" && ask.click());
  const question = html("div", { class: "bar" }, "Why does", who, "not see", what, ask);
  return {
    element: html("div", {}, state, html("h3", {}, "Sight"), question, answer),
    async refresh() {
      /** @type {[Federate[], {waits: {text: string, seconds: number}[]}]} */
      const [all, { waits }] = await Promise.all([look("federates", { federation }), look("why", { federation })]);
      offer(who, all.map((it) => [it.name, it.name]));
      const timed = all.filter((it) => it.time !== null).map(row);
      show(
        state,
        html("h3", {}, "Who waits"),
        table(["For what", "Since"], waits.map((it) => [it.text, `${it.seconds.toFixed(1)} s`]), "No one waits."),
        html("h3", {}, "Logical time"),
        table(["Federate", "Time", "Lookahead", "GALT", "Role", "State"], timed, "No one regulates or is constrained."),
      );
    },
  };
}
