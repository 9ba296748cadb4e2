// A tenant's quotas, as words and as a form.

import { h } from "../dom.js";
import { number } from "../format.js";
import { field, input } from "../parts/controls.js";
import { aside } from "../parts/layout.js";

const UNITS = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
];

// `things` is "feeds", "watches" or "webhooks".
export function used(tenant, things) {
  const limit = tenant.quotas[`max_${things}`];
  return number(tenant[things]) + (limit === null ? "" : ` of ${number(limit)}`);
}

// A limit is never rounded, as other durations are.
export function shortestInterval({ min_interval_sec: seconds }) {
  if (!seconds) return null;
  const [size, unit] = UNITS.find(([size]) => seconds % size === 0) ?? [1, "s"];
  return `${seconds / size} ${unit}`;
}

export function quotaFields(quotas) {
  const quota = (label, name, value = quotas[name]) => field(label, input(name, { value, placeholder: "No limit" }));
  return [
    h(
      "div",
      { class: "pairs", id: "quotas" },
      quota("Most feeds", "max_feeds"),
      quota("Most watches", "max_watches"),
      quota("Most webhooks", "max_webhooks"),
      quota("Shortest time between polls", "min_interval", shortestInterval(quotas)),
    ),
    aside("An empty field means no limit. Lowering a quota deletes nothing."),
  ];
}

// Only what was changed is sent, and null lifts a quota. A count may be typed as the page writes it: 1,000.
export function changedQuotas(form) {
  const changed = [...form.querySelectorAll("#quotas input")].filter((control) => control.value !== control.defaultValue);
  const parsed = (text) => (/^\d+(,\d{3})*$/.test(text) ? Number(text.replaceAll(",", "")) : text || null);
  return Object.fromEntries(changed.map(({ name, value }) => [name, parsed(value.trim())]));
}
