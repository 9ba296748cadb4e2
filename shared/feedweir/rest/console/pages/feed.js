import { get, send, unlessMissing } from "../api.js";
import { h } from "../dom.js";
import { counted, distance, duration, sum } from "../format.js";
import { heatMap } from "../parts/charts.js";
import { button, notify } from "../parts/controls.js";
import { aside, badge, code, columns, empty, facts, heading, outside, panel, table, tags, time } from "../parts/layout.js";
import { live } from "../parts/loading.js";
import { lastAddress } from "../parts/places.js";
import { editFeed, removeFeed } from "./feed-editing.js";
import { payloads } from "./feed-payloads.js";
import { isFailing, swaps, trouble } from "./feed-trouble.js";
import { health, isLate } from "./feeds.js";

const EVERY_MS = 4000;
const EXCERPT = 200;

const isPushOnly = (push) => push?.state === "push_only";

export function feed({ id, signal }) {
  let [polledAt, stored] = [undefined, null];
  const read = (what, query) => get(`/feeds/${id}${what}`, query, signal);

  async function readPayloads(feed) {
    const lastGood = isFailing(feed) ? await read("/last-good-fetch").catch(unlessMissing) : null;
    return { lastGood, fetches: (await read("/fetches", { limit: 8 })).items };
  }

  // Payloads cost a listing of the bucket, so they are read again only after a poll.
  async function load() {
    const feed = await read("").catch(unlessMissing);
    if (!feed) return null;
    if (polledAt !== JSON.stringify(feed.recent_polls)) stored = await readPayloads(feed);
    polledAt = JSON.stringify(feed.recent_polls);
    const revival = isFailing(feed) || feed.former_urls.length ? await read("/revival") : null;
    return { feed, late: isLate(feed), revival, ...stored, entries: (await read("/entries", { limit: 15 })).items };
  }

  const content = live(signal, load, (data) => (data ? render(data, content.refresh) : gone()), EVERY_MS);
  return [h("a", { class: "back", href: lastAddress("#/feeds") }, "← Feeds"), content];
}

function gone() {
  return [heading("No such feed"), panel(null, empty("It may have been removed.", h("a", { href: "#/feeds" }, "Search the feeds")))];
}

function render(data, refresh) {
  const { feed, fetches, lastGood, revival, entries } = data;
  const tenant = feed.tenant_id && h("a", { class: "tag", href: `#/tenants/${encodeURIComponent(feed.tenant_id)}` }, `Tenant: ${feed.tenant_id}`);
  return [
    heading(feed.title || feed.url, [health(feed), outside(feed.url), tenant, tags(feed.tags)], actions(feed, refresh)),
    trouble(data, refresh),
    columns(schedule(feed), pattern(feed.weekly_pattern), polls(feed.recent_polls), payloads(fetches, lastGood)),
    latest(entries),
    revival && swaps(revival),
  ];
}

function actions(feed, refresh) {
  const paused = feed.health === "paused";

  async function toggle() {
    await send("PATCH", `/feeds/${feed.id}`, { paused: !paused });
    notify(paused ? "Resumed." : "Paused.");
    await refresh();
  }

  async function refetch() {
    const { held_until: held } = (await send("POST", `/feeds/${feed.id}/refetch`)).schedule;
    notify(held ? `The server asked for a pause. It will be polled ${distance(held, Date.now())}.` : "Queued for the workers.");
    await refresh();
  }

  return [
    button(paused ? "Resume" : "Pause", toggle),
    button("Edit", () => editFeed(feed, refresh)),
    button("Remove", () => removeFeed(feed)),
    !paused && !isPushOnly(feed.push) && button("Refetch", refetch, "primary"),
  ];
}

function schedule({ schedule, stats, publisher_hints: hints, push, settings, type }) {
  if (isPushOnly(push)) {
    const last = facts({ "Last push": time(push.last_push_at) ?? "never" });
    return panel("Never polled", h("p", { class: "reason" }, "its entries are pushed"), last);
  }
  const asked = [
    hints.ttl_minutes && `a wait of ${duration(hints.ttl_minutes * 60)}`,
    hints.skip_hours.length && `no polls in the hours ${hints.skip_hours.join(", ")} UTC`,
    hints.skip_days.length && `no polls on ${hints.skip_days.join(", ")}`,
  ];
  const own = Object.entries(settings).map(([name, value]) => [code(`${name}=${value}`), " "]);
  const known = facts({
    "Next poll": time(schedule.next_poll_at) ?? "none",
    Interval: schedule.next_poll_at && schedule.interval_sec && duration(schedule.interval_sec),
    Policy: `${schedule.policy}, from ${duration(schedule.min_interval_sec)} to ${duration(schedule.max_interval_sec)}`,
    "Last success": time(stats.last_success_at) ?? "never",
    "Latest entry": time(stats.latest_published),
    "Usual gap": stats.ewma_interarrival_sec && duration(stats.ewma_interarrival_sec),
    "It asks for": asked.filter(Boolean).join("; "),
    "Possible gaps": stats.possible_gaps && `${counted(stats.possible_gaps, "poll")} found every item new`,
    Push: push && [push.state, push.detail].filter(Boolean).join(": "),
    Type: type !== "unknown" && type,
    Settings: own.length && own,
  });
  const reason = schedule.reason ?? "its first poll is due, and will show how often it publishes";
  return panel("Why it is polled when it is", h("p", { class: "reason" }, reason), known);
}

function pattern(week) {
  const weekly = week ? sum(week.flat()) : 0;
  if (!weekly) return panel("When it publishes", empty("No pattern yet.", "It is learnt from the entries' dates."));
  return panel("When it publishes", heatMap(week), aside(`About ${weekly.toFixed(weekly < 10 ? 1 : 0)} entries a week. Hours are in UTC.`));
}

function polls(recent) {
  const cells = [
    ["Polled", (poll) => time(poll.at)],
    ["Outcome", (poll) => badge(poll.outcome)],
    ["HTTP", (poll) => poll.http_status ?? "–", "number"],
    ["New", (poll) => poll.new_entries || "–", "number"],
  ];
  const none = empty("Not polled yet.", "A stack's workers do that, or ", code("feedweir run"), ".");
  return panel("Recent polls", recent.length ? table(cells, recent) : none);
}

function latest(entries) {
  const excerpt = (text) => text && aside(text.length > EXCERPT ? `${text.slice(0, EXCERPT)}…` : text);
  const removal = (at) => at && aside(badge("removed"), "The publisher took it down ", time(at), ".");
  const cells = [
    ["Entry", (entry) => [outside(entry.canonical_link, entry.title || "Untitled"), removal(entry.removed_at), excerpt(entry.text)], "main"],
    ["Published", (entry) => time(entry.published) ?? "–"],
    ["First seen", (entry) => time(entry.first_seen)],
  ];
  return panel("Latest entries", entries.length ? table(cells, entries) : empty("No entries yet.", "They appear here as they arrive."));
}
