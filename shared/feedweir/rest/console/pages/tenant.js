// One tenant: its usage, quotas and keys, and its removal.

import { get, send, unlessMissing } from "../api.js";
import { fill, h } from "../dom.js";
import { bytes, counted, number } from "../format.js";
import { ask, button, dialog, field, input } from "../parts/controls.js";
import { fieldError } from "../parts/form-errors.js";
import { aside, banner, code, columns, empty, facts, filteredPage, heading, panel, time } from "../parts/layout.js";
import { live } from "../parts/loading.js";
import { keysPanel } from "./tenant-keys.js";
import { changedQuotas, quotaFields, shortestInterval, used } from "./tenant-quotas.js";

export const INCOMPLETE = "This usage is incomplete: time ran out before every feed was measured. Counting again goes on from there.";

export const tenantPath = (id) => `/tenants/${encodeURIComponent(id)}`;
export const tenantLink = (id) => h("a", { href: `#${tenantPath(id)}` }, id);

export function tenant({ id: encoded, signal }) {
  const id = new URLSearchParams(`id=${encoded}`).get("id"); // decodeURIComponent would throw on a mistyped address.
  const keys = h("div");

  async function load() {
    const found = await get(tenantPath(id), {}, signal).catch(unlessMissing);
    return found && { ...found, countedAt: new Date().toISOString() };
  }

  function render(found) {
    if (!found) {
      fill(keys);
      return [heading("No such tenant"), panel(null, empty(`There is no tenant “${id}”.`, "It may have been removed."))];
    }
    if (!keys.firstChild) fill(keys, keysPanel(found.tenant_id, signal));
    const actions = [
      button("Count again", page.refresh),
      button("Set quotas", () => setQuotas(found, page.refresh)),
      button("Remove", () => remove(found, signal)),
    ];
    return [
      heading(found.tenant_id, ["Counted ", time(found.countedAt), "."], actions),
      !found.complete && banner("warning", INCOMPLETE),
      columns(holdings(found), usage(found)),
    ];
  }

  // Counting costs a few calls for each feed, so no timer does it.
  const page = live(signal, load, render);
  return [h("a", { class: "back", href: "#/tenants" }, "← Tenants"), page, keys];
}

function holdings(tenant) {
  function count(things) {
    const limit = tenant.quotas[`max_${things}`];
    if (limit === null) return [used(tenant, things), h("span", { class: "quiet" }, " · no limit")];
    return [used(tenant, things), tenant[things] >= limit && h("span", { class: "quiet" }, " · it can add no more")];
  }
  const link = (page) => h("a", { href: filteredPage(page, { tenant_id: tenant.tenant_id }) }, `Its ${page}`);
  const known = {
    Feeds: count("feeds"),
    Watches: count("watches"),
    Webhooks: count("webhooks"),
    "Shortest time between polls": shortestInterval(tenant.quotas) ?? "no limit",
  };
  return panel("Quotas", facts(known), h("div", { class: "links" }, link("feeds"), link("watches")));
}

function usage(tenant) {
  const known = {
    "Polls, over all time": number(tenant.polls),
    "Entries, over all time": number(tenant.entries),
    "Entries kept now": number(tenant.stored_entries),
    Files: [bytes(tenant.stored_bytes), aside("Payloads and media, as measured ", time(tenant.measured_at))],
  };
  return panel("Usage", facts(known));
}

function setQuotas({ tenant_id: id, quotas }, done) {
  const fields = h("div", { class: "stack" }, quotaFields(quotas));
  ask("Set quotas", fields, "Save", async () => {
    await send("PATCH", tenantPath(id), changedQuotas(fields));
    await done();
  });
}

function remove({ tenant_id: id, feeds }, pageLeft) {
  const box = dialog("Remove the tenant");
  const content = [
    banner("warning", h("p", null, h("strong", null, "This cannot be undone. "), "It erases ", code(id), ` and its ${counted(feeds, "feed")}, `,
      "with their entries, events and files, and its keys, watches, webhooks, outlets, quotas and usage.")),
    h("p", null, "To keep its data or a last reading of its usage, first run ", code("feedweir tenant export"), "."),
    field("Type its id to confirm", input("confirmation", { required: true })),
  ];

  async function erase(answers) {
    if (answers.get("confirmation").trim() !== id) throw fieldError("confirmation", "this is not the tenant's id, so nothing was removed");
    box.tell(outcome(await send("DELETE", tenantPath(id))));
    box.signal.addEventListener("abort", () => pageLeft.aborted || location.replace("#/tenants"));
  }

  box.ask(content, "Remove", erase, { danger: true });
}

function outcome({ tenant_id: id, finished, not_reached: places }) {
  const rest = ' has not finished. The workers erase the rest, so on an embedded store "feedweir run" must be running.';
  return [
    finished
      ? banner("good", h("p", null, code(id), " is erased. In ten minutes the workers erase whatever was written meanwhile."))
      : banner("warning", h("p", null, "The erasure of ", code(id), rest)),
    h("div", null, h("strong", null, "Its data may remain in:"), h("ul", null, places.map((place) => h("li", null, place)))),
  ];
}
