// One webhook: what it gets, its backlog, and the events that its receiver refused.

import { get, send } from "../api.js";
import { h } from "../dom.js";
import { counted, number } from "../format.js";
import { button, confirmLoss, notify } from "../parts/controls.js";
import { aside, badge, banner, code, columns, empty, facts, feedLink, heading, outside, panel, time } from "../parts/layout.js";
import { listing, live } from "../parts/loading.js";
import { editWebhook } from "./webhook-editing.js";
import { backlog, nameOf, options, setAside, shortId, state, trouble, types } from "./webhook-facts.js";

export const WEBHOOK_EVERY_MS = 30_000; // Counting a backlog reads the log, so this is slower than other lists.

export function webhook({ id, signal }) {
  const path = `/webhooks/${id}`;
  const changed = () => about.refresh();
  const none = () => empty("No event is set aside.");
  const refused = listing(signal, `${path}/set-aside`, refusedColumns(path, changed), none, { everyMs: 0 });
  const refusedPanel = panel("Events set aside", refused);
  const about = live(signal, load, (hook) => describe(hook, changed), WEBHOOK_EVERY_MS);

  // The list follows the webhook, so that the two agree, and a webhook that does not exist gives one error.
  async function load() {
    const [hook, formats] = await Promise.all([get(path, {}, signal), get("/webhook-formats", {}, signal)]);
    refusedPanel.hidden = !hook.set_aside;
    if (hook.set_aside) await refused.show();
    return { ...hook, default_types: formats.items.find(({ name }) => name === hook.format).default_types };
  }

  refusedPanel.hidden = true;
  return [h("a", { class: "back", href: "#/webhooks" }, "← Webhooks"), about, refusedPanel];
}

export function testButton({ id }, changed, kind) {
  async function test() {
    const trial = await send("POST", `/webhooks/${id}/test`);
    if (!trial.delivered) throw new Error(`The test event was not taken: ${trial.error}`);
    notify(`The receiver answered ${trial.status}.`);
    await changed();
  }
  return button("Test", test, kind);
}

export function pauseButton({ id, paused }, changed, kind) {
  const [label, verb] = paused ? ["Resume", "resume"] : ["Pause", "pause"];
  return button(label, () => send("POST", `/webhooks/${id}/${verb}`).then(() => changed()), kind);
}

function describe(hook, changed) {
  const actions = [
    testButton(hook, changed),
    pauseButton(hook, changed),
    button("Edit", () => editWebhook(hook, changed)),
    button("Remove", () => remove(hook)),
  ];
  return [
    heading(hook.label ?? `Webhook ${shortId(hook)}`, [badge(state(hook)), h("span", null, hook.url)], actions),
    trouble(hook) && banner("warning", h("span", null, trouble(hook))),
    columns(panel("Delivery", delivery(hook), remedies(hook, changed)), panel("What it gets", subscription(hook))),
  ];
}

function delivery(hook) {
  return facts({
    Backlog: backlog(hook),
    "Set aside": setAside(hook),
    Delivered: number(hook.delivered),
    Skipped: number(hook.skipped),
    "Last success": time(hook.last_success_at) ?? "never",
    "Last error": hook.last_error && [hook.last_error, ", ", time(hook.last_error_at)],
    "Next digest": !hook.paused && time(hook.next_digest_at),
  });
}

function subscription(hook) {
  const { watches, tags, tenant_ids: tenants, feed_ids: feeds } = hook.filter;
  return facts({
    Id: code(hook.id),
    Format: hook.format,
    Events: types(hook),
    Watches: watches.join(", "),
    Tags: tags.join(", "),
    Feeds: feeds.length > 0 && h("div", { class: "links" }, feeds.map((id) => feedLink(id, id.slice(0, 8)))),
    Tenants: tenants.join(", "),
    Options: options(hook).join(", "),
    Digest: hook.digest,
    Headers: hook.headers.join(", "),
    Added: time(hook.added_at),
  });
}

function remedies(hook, changed) {
  const skipping = (label, what, query) => button(label, () => skip(`/webhooks/${hook.id}`, label, what, query, changed), "small");
  const canRetry = hook.paused_by !== "person" && (hook.paused || hook.consecutive_failures > 0 || hook.set_aside > 0);
  const buttons = [
    canRetry && button("Retry now", () => retry(hook, changed), "small"),
    hook.backlog > 0 && skipping("Skip the next event", "The first event of the backlog", {}),
    hook.backlog > 1 && skipping("Skip the backlog", `The whole backlog (${backlog(hook)} at the last count)`, { backlog: true }),
    hook.set_aside > 0 && skipping("Skip all set aside", `Every event set aside (${setAside(hook)} at the last count)`, { set_aside: true }),
  ].filter(Boolean);
  return [
    buttons.length > 0 && h("div", { class: "actions" }, buttons),
    hook.paused_by === "person" && hook.set_aside > 0 && aside("Resume it to retry the events that were set aside."),
    canRetry && aside("A retry sends the events that were set aside, and then the backlog."),
  ];
}

function refusedColumns(path, changed) {
  const title = ({ type, detail }) => detail.title || detail.feed_title || type;
  const skipOne = (event) => skip(path, "Skip the event", h("bdi", null, `“${title(event)}”`), { event: event.detail.event_id }, changed);
  return [
    ["Event", ({ event }) => [outside(event.detail.canonical_link, title(event)), aside(`${event.type} · ${event.detail.event_id}`)], "main"],
    ["Answer", ({ error }) => error],
    ["Refused", (each) => time(each.refused_at)],
    ["Action", ({ event }) => button("Skip", () => skipOne(event), "small"), "number"],
  ];
}

async function retry({ id }, changed) {
  const hook = await send("POST", `/webhooks/${id}/retry`);
  await changed();
  if (hook.paused || hook.consecutive_failures) throw new Error(`The receiver still fails: ${hook.last_error}`);
  if (hook.set_aside) throw new Error(`Still set aside: ${counted(hook.set_aside, "event")}. The last answer was ${hook.last_error}.`);
  notify(hook.backlog ? `Nothing was refused. The backlog is now ${backlog(hook)}.` : "Every event was taken.");
}

function skip(path, label, what, query, changed) {
  confirmLoss(label, h("p", null, what, " is given up, and will not be sent."), "Skip", async () => {
    await send("POST", `${path}/skip`, null, query);
    await changed();
  });
}

function remove(hook) {
  const text = `The ${nameOf(hook)} at ${hook.url} gets no more events. Its backlog and the events set aside are dropped.`;
  confirmLoss("Remove the webhook", h("p", null, text), "Remove", async () => {
    await send("DELETE", `/webhooks/${hook.id}`);
    notify("Removed.");
    location.hash = "#/webhooks";
  });
}
