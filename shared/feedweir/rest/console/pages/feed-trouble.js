// What is wrong with a feed, and what can be done about it.

import { send } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { ask, button, notify } from "../parts/controls.js";
import { aside, banner, code, outside, panel, table, time } from "../parts/layout.js";
import { viewPayload } from "./feed-payloads.js";

const pausedItself = (feed) => ["gone", "disable_after"].includes(feed.paused_by);
const isMasked = (url) => url.includes("***"); // It has the feed's token, which a suggestion never shows.
export const isFailing = (feed) => Boolean(feed.stats.last_error) || pausedItself(feed);

export function trouble({ feed, revival, lastGood }, refresh) {
  const { last_warning: warning } = feed.stats;
  const held = feed.schedule.held_until;
  return [
    pausedItself(feed) && pausedBanner(feed, refresh),
    feed.stats.last_error && errorBanner(feed.stats, lastGood),
    held && banner("info", h("span", null, "The server asked for a pause, which ends ", time(held), ".")),
    warning && banner("warning", warning),
    isFailing(feed) && suggestions(feed, revival, refresh),
  ];
}

function pausedBanner(feed, refresh) {
  async function leave() {
    await send("PATCH", `/feeds/${feed.id}`, { paused: true });
    notify("It stays paused, and the overview no longer reports it.");
    await refresh();
  }

  return banner("warning", h("span", null, `It is no longer polled: ${feed.schedule.reason}`), button("Leave paused", leave));
}

function errorBanner({ last_error: error, last_error_polls: same, consecutive_failures: failures }, lastGood) {
  const counts = [same > 1 && `${same} polls in a row`, failures > same && `the last ${failures} polls have all failed`].filter(Boolean);
  const view = lastGood && button("Last good payload", () => viewPayload(lastGood));
  return banner("bad", h("span", null, error, counts.length > 0 && ` (${counts.join("; ")})`), view);
}

function suggestions(feed, { searched_at: searchedAt, suggestions: found }, refresh) {
  if (!searchedAt) return null;
  const columns = [
    ["Feed", (it) => [outside(it.url, it.title || it.url), it.title && aside(it.url), aside(`Not taken, because ${it.doubt}.`)], "main"],
    ["Move", (it) => (isMasked(it.url) ? aside("Edit the address by hand.") : button("Use this address", () => take(feed, it, refresh), "small")), "number"],
  ];
  const others = found.filter((it) => it.url !== feed.url);
  const outcome = others.length ? counted(others.length, "possible successor") : "no successor";
  const summary = aside("Its site was searched ", time(searchedAt), `, and had ${outcome}.`);
  return panel("Where it may have moved", summary, others.length > 0 && table(columns, others));
}

function take(feed, { url }, refresh) {
  const content = h("p", null, "It will be polled at ", code(url), " and keep its entries, tags and settings.");
  ask("Move the feed", content, "Move", async () => {
    await send("PATCH", `/feeds/${feed.id}`, { url, paused: false });
    notify("Moved.");
    await refresh();
  });
}

export function swaps({ swaps: made }) {
  const columns = [
    ["Address", (swap) => [swap.new_url, aside(`It replaced ${swap.old_url}, because ${swap.reason}.`)], "main"],
    ["Moved", (swap) => time(swap.at)],
  ];
  return made.length > 0 && panel("Addresses that were swapped in", table(columns, made.toReversed()));
}
