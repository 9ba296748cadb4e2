import { getAll, send } from "../api.js";
import { h } from "../dom.js";
import { button, confirmLoss, dialog, field, input } from "../parts/controls.js";
import { aside, badge, code, empty, heading, panel, table } from "../parts/layout.js";
import { live } from "../parts/loading.js";
import { tenantLink } from "./tenant.js";
import { pointingAtFault, previewer, showPreview } from "./watch-preview.js";
import { addWebhook } from "./webhook-editing.js";
import { nameOf } from "./webhook-facts.js";

const EVERY_MS = 60_000;
const SYNTAX = [
  ["All the words must occur. There are also ", code('"a phrase"'), ", ", code("OR"), ", ", code("-word"), ", "],
  [code("prefix*"), ", parentheses, and fields such as ", code("title:"), ", ", code("site:"), " and ", code("tag:"), "."],
];

export function watches({ query, signal }) {
  const tenant = query.get("tenant_id");
  const actions = (watch) => [
    button("Preview", () => showPreview(watch), "small"),
    button("Edit", () => edit(watch, list.refresh), "small"),
    button("Remove", () => remove(watch, list.refresh), "small"),
  ];
  const columns = [
    ["Watch", (watch) => [watch.name, aside(code(watch.query))], "main"],
    ["Tenant", (watch) => watch.tenant_id && tenantLink(watch.tenant_id)],
    ["Goes to", (watch) => receivers(watch, list.refresh), "loose"],
    ["Actions", actions, "number"],
  ];
  const none = () => empty("No watches yet.", "Add one to pick out the entries that name a product, a place or a person.");
  const list = live(signal, () => load(tenant, signal), (found) => (found.length ? table(columns, found) : none()), EVERY_MS);
  const about = tenant
    ? ["These are the watches of ", tenantLink(tenant), ". ", h("a", { href: "#/watches" }, "Show all")]
    : "A watch is a query that is tried on new entries. It covers one tenant's feeds, or those that have none. A webhook or an outlet passes its matches on.";
  return [heading("Watches", about, button("Add a watch", () => add(tenant, list.refresh), "primary")), panel(null, list)];
}

async function load(tenant_id, signal) {
  const found = await getAll("/watches", { tenant_id }, signal);
  if (!found.length) return found;
  const [hooks, outlets] = await Promise.all(["/webhooks", "/outlets"].map((path) => getAll(path, {}, signal)));
  found.sort((a, b) => (a.tenant_id ?? "").localeCompare(b.tenant_id ?? "") || a.name.localeCompare(b.name));
  return found.map((watch) => ({
    ...watch,
    webhooks: hooks.filter((hook) => asksFor(hook.filter, watch)),
    outlets: outlets.filter((outlet) => outlet.watch === watch.name && outlet.tenant_id === watch.tenant_id),
  }));
}

// A name is unique only in its tenant, so a filter with no tenant means the watch that has none.
function asksFor(filter, { name, tenant_id: tenant }) {
  return filter.watches.includes(name) && (tenant ? filter.tenant_ids.includes(tenant) : !filter.tenant_ids.length);
}

function receivers({ name, tenant_id: tenant, webhooks, outlets }, done) {
  if (!webhooks.length && !outlets.length) {
    const connect = () => addWebhook(done, { watches: [name], tenant_ids: tenant ? [tenant] : [] });
    return [aside("No webhook or outlet uses it."), button("Add a webhook", connect, "small")];
  }
  const trouble = (hook) => (hook.paused ? badge("paused") : hook.consecutive_failures > 0 && badge("failing"));
  return [
    webhooks.map((hook) => h("div", null, h("a", { href: `#/webhooks/${hook.id}` }, nameOf(hook)), " ", trouble(hook))),
    outlets.map((outlet) => h("div", null, `outlet ${outlet.id.slice(0, 8)}`, aside(outlet.title))),
  ];
}

function add(tenant, done) {
  const box = dialog("Add a watch", "wide");
  const [query, owner] = [input("query", { required: true }), input("tenant_id", { value: tenant })];
  const tenantId = () => owner.value.trim() || null;
  const content = [
    h(
      "div",
      { class: "pairs" },
      field("Name", input("name", { required: true }), "Webhooks and outlets go by it, so it cannot change."),
      field("Tenant", owner, "Optional. Without one, it covers the feeds that have none."),
    ),
    field("Query", query, SYNTAX),
    previewer(query, tenantId, box.signal, owner),
  ];
  box.ask(content, "Add", async (answers) => {
    const watch = { name: answers.get("name"), query: query.value, tenant_id: tenantId(), preview: false };
    await send("POST", "/watches", watch).catch(pointingAtFault(query));
    await done();
    box.close();
  });
}

function edit(watch, done) {
  const box = dialog(`Edit ${watch.name}`, "wide");
  const query = input("query", { required: true, value: watch.query });
  box.ask([field("Query", query, SYNTAX), previewer(query, () => watch.tenant_id, box.signal)], "Save", async () => {
    const changes = { query: query.value, preview: false };
    await send("PATCH", `/watches/${watch.id}`, changes, { tenant_id: watch.tenant_id }).catch(pointingAtFault(query));
    await done();
    box.close();
  });
}

function remove({ id, name, tenant_id }, done) {
  const warning = h("p", null, code(name), " matches nothing from now on. A subscription to the bus that names it falls silent.");
  confirmLoss("Remove the watch", warning, "Remove", async () => {
    await send("DELETE", `/watches/${id}`, null, { tenant_id });
    await done();
  });
}
