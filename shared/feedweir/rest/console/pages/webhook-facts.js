// A webhook in words, for its row and for its page.

import { number } from "../format.js";
import { time } from "../parts/layout.js";

// The start of its id is what `status` and the command line call it by.
export const shortId = ({ id }) => id.slice(0, 8);
export const nameOf = (hook) => `webhook ${shortId(hook)}${hook.label ? ` (${hook.label})` : ""}`;

export const backlog = (hook) => `${number(hook.backlog)}${hook.backlog_capped ? "+" : ""}`;
export const setAside = (hook) => `${number(hook.set_aside)}${hook.set_aside_capped ? "+" : ""}`;

export function state(hook) {
  if (hook.paused) return "paused";
  if (hook.consecutive_failures) return "failing";
  if (hook.set_aside) return "refusing";
  if (hook.backlog && !hook.digest) return "behind";
  return hook.delivered ? "delivering" : "waiting";
}

export function trouble({ paused_reason: paused, consecutive_failures: failures, last_error: error, next_attempt_at: next }) {
  if (paused) return `Paused: ${paused}`;
  return failures > 0 && [error, next && [" · next try due ", time(next)]];
}

export function types({ filter, default_types: usual = ["the usual types"] }) {
  return [...(filter.types.length ? filter.types : usual), ...(filter.page_changes ? ["watched pages' changes"] : [])].join(", ");
}

export function options(hook) {
  const all = {
    "one entry of each story": hook.per_story,
    "no duplicates": hook.no_duplicates,
    "whole entries": hook.include.length,
    "a new feed's first entries": hook.filter.initial,
  };
  return Object.keys(all).filter((name) => all[name]);
}

export function summary(hook) {
  const { watches, tags, tenant_ids: tenants, feed_ids: feeds } = hook.filter;
  const limits = Object.entries({ watches, tags, tenants, feeds: feeds.map((id) => id.slice(0, 8)) });
  const only = limits.flatMap(([name, values]) => (values.length ? `${name}: ${values.join(", ")}` : []));
  return [hook.format, types(hook), ...only, ...options(hook), hook.digest && `digest ${hook.digest}`].filter(Boolean).join(" · ");
}
