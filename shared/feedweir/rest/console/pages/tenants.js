import { get, send, unlessMissing } from "../api.js";
import { fill, h } from "../dom.js";
import { bytes, number } from "../format.js";
import { button, dialog, field, input } from "../parts/controls.js";
import { fieldError } from "../parts/form-errors.js";
import { aside, empty, filteredPage, heading, panel, time } from "../parts/layout.js";
import { listing } from "../parts/loading.js";
import { changedQuotas, quotaFields, used } from "./tenant-quotas.js";
import { INCOMPLETE, tenant, tenantLink, tenantPath } from "./tenant.js";

export function tenants(visit) {
  if (visit.id) return tenant(visit);
  const columns = [
    ["Tenant", (each) => [tenantLink(each.tenant_id), !each.complete && aside(INCOMPLETE)], "main"],
    ["Feeds", (each) => h("a", { href: filteredPage("feeds", { tenant_id: each.tenant_id }) }, used(each, "feeds")), "number"],
    ["Watches", (each) => used(each, "watches"), "number"],
    ["Webhooks", (each) => used(each, "webhooks"), "number"],
    ["Polls", (each) => number(each.polls), "number"],
    ["Entries", (each) => number(each.entries), "number"],
    ["Files", (each) => bytes(each.stored_bytes), "number"],
  ];
  const none = () => empty("No tenants yet.", "Add one to follow feeds for a customer, whose key reaches only its own data.");
  const age = aside();
  const loaded = ({ items }) =>
    fill(age, items.length > 0 && ["Counted ", time(new Date().toISOString()), ". Polls and entries are totals over all time."]);
  // Counting costs a few calls for each feed, so no timer does it.
  const list = listing(visit.signal, "/tenants", columns, none, { everyMs: 0, loaded });
  list.show();
  const about = "A tenant is an owner of feeds, with its own keys, quotas and usage.";
  return [heading("Tenants", about, button("Count again", () => list.show()), button("Add a tenant", add, "primary")), panel(null, list, age)];
}

function add() {
  const box = dialog("Add a tenant");
  const name = input("tenant_id", { required: true, pattern: ".*[^.\\s].*" });
  box.ask([field("Id", name, "Your own name for the customer, such as acme. It cannot change."), quotaFields({})], "Add", async () => {
    const id = name.value.trim();
    if (await get(tenantPath(id)).catch(unlessMissing)) throw fieldError("tenant_id", "there is a tenant with this id already");
    const added = await send("PATCH", tenantPath(id), changedQuotas(name.form));
    box.close();
    location.hash = tenantPath(added.tenant_id);
  });
}
