// The frame of the page: the federations, the tabs, the operator's acts, and a refresh each second.

import { act, look } from "./api.js";
import { html, show } from "./dom.js";
import { federates } from "./federates.js";
import { flows } from "./flows.js";
import { objects, ownership } from "./objects.js";
import { regions } from "./regions.js";
import { time } from "./time.js";

const TABS = Object.entries({ Federates: federates, Flows: flows, Objects: objects, Regions: regions, Ownership: ownership, Time: time });
const PERIOD_MILLIS = 1000;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{federation: string, tab: string, view?: import("./dom.js").View}} */
let shown = { federation: "", tab: "" };

/**
 * @param {string} federation
 * @param {string} tab
 * @param {boolean} isCurrent
 * @param {...import("./dom.js").Child} children
 */
function link(federation, tab, isCurrent, ...children) {
  const href = `#${new URLSearchParams({ federation, tab })}`;
  return html("a", isCurrent ? { href, "aria-current": "page" } : { href }, ...children);
}

async function refresh() {
  /** @type {{account: string | null, federations: {name: string, federates: number, objects: number}[]}} */
  const { account, federations } = await look("federations");
  const wanted = new URLSearchParams(location.hash.slice(1));
  const federation = (federations.find((it) => it.name === (wanted.get("federation") ?? shown.federation)) ?? federations[0])?.name ?? "";
  const [tab, make] = TABS.find(([name]) => name === wanted.get("tab")) ?? TABS[0];

  part("account").textContent = account ? `${account} ·` : "";
  const counts = (/** @type {typeof federations[0]} */ it) => html("small", {}, `${it.federates} federates, ${it.objects} objects`);
  show(part("federations"), ...federations.map((it) => link(it.name, tab, it.name === federation, it.name, counts(it))));
  [part("empty").hidden, part("federation").hidden] = [federation !== "", federation === ""];
  if (federation !== shown.federation || tab !== shown.tab) {
    shown = { federation, tab, view: federation ? make(federation) : undefined };
    [part("name").textContent, part("notice").hidden] = [federation, true];
    show(part("tabs"), ...TABS.map(([name]) => link(federation, name, name === tab, name)));
    part("view").replaceChildren(shown.view?.element ?? "");
  }
  await shown.view?.refresh();
}

async function tryToRefresh() {
  const trouble = await refresh().then(() => "", (/** @type {Error} */ error) => error.message);
  Object.assign(part("trouble"), { textContent: trouble, hidden: !trouble });
}

/**
 * @param {string} name
 * @param {string} subject
 */
async function obey(name, subject) {
  const { federation } = shown;
  /** @type {Record<string, string[]>} What to say afterwards, and what to ask before. */
  const words = {
    evict: [`${subject} is evicted.`, `Evict ${subject}?`],
    off: [`${subject} is switched off.`],
    on: [`${subject} is switched on.`],
    save: [`Saved as “${subject}”.`],
    restore: [`Restored to “${subject}”.`, `Take ${federation} back to “${subject}”?`],
    destroy: [`${federation} is destroyed.`, `Destroy ${federation}, and evict all its federates?`],
  };
  const [success, question] = words[name];
  if (!question || confirm(question)) await act({ federation, act: name, subject }, success);
}

const label = /** @type {HTMLInputElement} */ (part("label"));
for (const name of ["save", "restore"]) {
  part(name).onclick = () => (label.value ? obey(name, label.value) : label.focus());
}
part("destroy").onclick = () => obey("destroy", "");
part("view").onclick = ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.act) void obey(target.dataset.act, target.dataset.subject ?? "");
};
window.onhashchange = tryToRefresh;

for (;;) {
  if (!document.hidden) await tryToRefresh();
  await new Promise((resolve) => setTimeout(resolve, PERIOD_MILLIS));
}
