// A tenant's quotas, as words and as a form.

import { h } from "../dom.js";
import { number, QUOTA_LABELS } from "../format.js";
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
  const quota = (label, name, value) => field(label, input(name, { value, placeholder: "No limit" }));
  return [
    h(
      "div",
      { class: "pairs", id: "quotas" },
      Object.entries(QUOTA_LABELS).map(([name, label]) => quota(label, name, quotas[name])),
      quota("Shortest time between polls", "min_interval", shortestInterval(quotas)),
    ),
    aside("An empty field means no limit. Lowering a quota deletes nothing."),
  ];
}

// Only what was changed is sent, and null lifts a quota.
export function changedQuotas(form) {
  const changed = [...form.querySelectorAll("#quotas input")].filter((control) => control.value !== control.defaultValue);
  return Object.fromEntries(changed.map(({ name, value }) => [name, value.trim() || null]));
}
