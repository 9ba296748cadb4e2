// What a query would have matched lately. A preview reads up to 1,000 entries, so it runs only when it is asked for.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, number } from "../format.js";
import { button, dialog } from "../parts/controls.js";
import { clearError, showError } from "../parts/form-errors.js";
import { aside, banner, code, outside, panel, table, time } from "../parts/layout.js";
import { live } from "../parts/loading.js";

const MAX_MEMBERS = 10;
const UNTITLED = "(no title)";

async function tryOut(query, tenant_id, signal) {
  return (await request("POST", "/watches/preview", { json: { query, tenant_id }, signal })).json();
}

export function showPreview({ name, query, tenant_id }) {
  const box = dialog(`Preview of ${name}`, "wide");
  box.tell([h("p", null, code(query)), live(box.signal, () => tryOut(query, tenant_id, box.signal), preview)]);
}

// A form's Preview button and its result, which goes when the query or another of its inputs changes.
export function previewer(query, tenantId, closed, ...otherInputs) {
  const result = h("div", { class: "stack", "aria-live": "polite" });
  let trial = new AbortController();

  function forget() {
    trial.abort();
    fill(result);
  }

  async function run() {
    if (!query.reportValidity()) return;
    forget();
    clearError(query.form);
    trial = new AbortController();
    const signal = AbortSignal.any([closed, trial.signal]);
    try {
      fill(result, preview(await tryOut(query.value, tenantId(), signal).catch(pointingAtFault(query))));
    } catch (error) {
      if (!signal.aborted) showError(query.form, error);
    }
  }

  for (const control of [query, ...otherInputs]) control.addEventListener("input", forget);
  return [h("div", null, button("Preview", run)), result];
}

// It selects the character that an error blames, and throws the error on. The API counts code points, from 1.
export const pointingAtFault = (control) => (error) => {
  const position = error.problem?.position;
  const offset = (count) => [...control.value].slice(0, count).join("").length;
  if (position) control.setSelectionRange(offset(position - 1), offset(position));
  throw error;
};

function preview(found) {
  const { examined, since, matched, matches } = found;
  const warnings = found.warnings.map((warning) => banner("warning", h("p", { class: "reason" }, warning)));
  if (!examined) return [warnings, h("p", null, "There are no recent entries to try it on.")];
  const summary = `It matches ${number(matched)} of the newest ${counted(examined, "entry", "entries")}. The oldest came `;
  const columns = [
    ["Entry", (match) => [entryLink(match), aside(inNewTab(`#/feeds/${match.feed_id}`, match.feed_title ?? "Its feed"))], "main"],
    ["First seen", (match) => time(match.first_seen)],
  ];
  return [
    h("div", null, h("strong", null, summary, time(since), "."), aside("Entries that are already stored alert nobody.")),
    warnings,
    matched > 0 && [
      panel("Stories", stories(found)),
      panel(matched > matches.length ? `The newest ${matches.length} matches` : "Matches", table(columns, matches)),
    ],
  ];
}

const entryLink = (entry) => outside(entry.canonical_link, entry.title ?? UNTITLED);

// Going to another page would close the dialog, and lose a query that is not saved yet.
const inNewTab = (href, text) => h("a", { href, target: "_blank" }, text);

function stories(found) {
  if (!found.stories_on) {
    const setting = inNewTab("#/settings?q=stories", "Turn them on");
    return h("p", null, "Stories are off, so reports of one event are not grouped. ", setting, " for the entries to come.");
  }
  if (!found.stories.length) return h("p", null, "None of these is in a story yet. Only entries that arrive while stories are on join one.");
  return found.stories.map(story);
}

// A story may have entries that the query does not match. They are read when it is unfolded.
function story({ story_id: id, title, matched }) {
  const members = h("div");
  const member = (entry) => h("li", null, entryLink(entry), " ", h("span", { class: "aside" }, time(entry.first_seen)));
  const whole = ({ size, feeds, entries }) => [
    aside(`The whole story has ${counted(size, "entry", "entries")} from ${counted(feeds.length, "feed")}.`),
    h("ul", null, entries.slice(0, MAX_MEMBERS).map(member)),
    size > MAX_MEMBERS && aside(`These are the first ${MAX_MEMBERS}. `, code(`feedweir story ${id}`), " lists more."),
  ];
  const ontoggle = () => members.firstChild || fill(members, live(new AbortController().signal, () => get(`/stories/${id}`), whole));
  const count = h("span", { class: "quiet" }, ` · ${counted(matched, "match", "matches")}`);
  return h("details", { ontoggle }, h("summary", null, h("bdi", null, title ?? UNTITLED), count), members);
}
