import { h } from "../dom.js";
import { number } from "../format.js";
import { button } from "../parts/controls.js";
import { aside, badge, code, empty, heading, panel, time } from "../parts/layout.js";
import { listing } from "../parts/loading.js";
import { addWebhook } from "./webhook-editing.js";
import { backlog, setAside, shortId, state, summary, trouble } from "./webhook-facts.js";
import { pauseButton, testButton, webhook, WEBHOOK_EVERY_MS } from "./webhook.js";

export function webhooks(visit) {
  if (visit.id) return webhook(visit);
  const changed = () => list.show();
  const columns = [
    ["Receiver", receiver, "main"],
    ["State", (hook) => badge(state(hook))],
    ["Last success", (hook) => time(hook.last_success_at) ?? "never"],
    ["Delivered", (hook) => number(hook.delivered), "number"],
    ["Backlog", backlog, "number"],
    ["Set aside", (hook) => (hook.set_aside ? link(hook, setAside(hook)) : "0"), "number"],
    ["Actions", (hook) => [testButton(hook, changed, "small"), pauseButton(hook, changed, "small")], "number"],
  ];
  const none = () => empty("No webhooks yet.", "Add one to have events posted to your program, to Slack or to Discord.");
  const list = listing(visit.signal, "/webhooks", columns, none, { everyMs: WEBHOOK_EVERY_MS });
  list.show();
  const about = "A receiver that is down is waited for, and gets its events in order when it is back.";
  return [heading("Webhooks", about, button("Add a webhook", () => addWebhook(changed), "primary")), panel(null, list)];
}

const link = (hook, text) => h("a", { href: `#/webhooks/${hook.id}` }, text);

function receiver(hook) {
  return [
    link(hook, hook.label ?? hook.url),
    " ",
    code(shortId(hook)),
    aside(hook.label && `${hook.url} · `, summary(hook)),
    trouble(hook) && aside(trouble(hook)),
  ];
}
