import { get, send } from "../api.js";
import { h } from "../dom.js";
import { bytes, counted, duration, number, percent, sum, words } from "../format.js";
import { bars, legend } from "../parts/charts.js";
import { button, field, filters, notify, select } from "../parts/controls.js";
import { aside, badge, columns, empty, feedLink, filteredPage, heading, panel, table, time } from "../parts/layout.js";
import { live } from "../parts/loading.js";
import { verdict } from "./overview-problems.js";

const EVERY_MS = 60_000;
const SPANS = [
  ["1", "Last hour"],
  ["24", "Last day"],
  ["168", "Last week"],
  ["720", "Last 30 days"],
];
const OUTCOMES = ["new_entries", "updated", "unchanged", "not_modified", "deferred", "error"].map((outcome) => ({
  name: words(outcome),
  tone: outcome,
  of: (point) => point.polls[outcome],
}));

export function overview({ query, signal }) {
  let hours = query.get("hours") ?? "24";
  let kept = null;

  // A long span costs many reads and changes slowly, so it is kept for a thirtieth of one bar's time.
  async function loadFigures(hours) {
    if (kept?.hours === hours && Date.now() < kept.until) return kept.figures;
    const figures = await get("/overview", { hours }, signal);
    const keptMs = (figures.period_sec * 1000) / 30;
    kept = keptMs > EVERY_MS ? { hours, figures, until: Date.now() + keptMs } : null;
    return figures;
  }

  const load = () => Promise.all([get("/status", {}, signal), loadFigures(hours)]);
  const content = live(signal, load, ([status, figures]) => render(status, figures, content.refresh), EVERY_MS);
  const span = filters(field("Period", select("hours", SPANS, hours)), (chosen) => {
    if (hours === chosen.hours) return;
    hours = chosen.hours;
    content.refresh();
  });
  return [heading("Overview", "What is healthy, what is late, and why.", span), content];
}

function render(status, { points, totals, ...top }, refresh) {
  const single = (title, key, spell) => {
    const chart = bars(title, points, [{ name: title, tone: "plain", of: (point) => point[key] }], spell);
    return panel(title, h("p", { class: "figure" }, totals[key] === null ? "–" : spell(totals[key])), chart);
  };
  return [
    verdict(status, refresh),
    h("div", { class: "tiles" }, fleet(status.feeds), status.objectives.map(objective)),
    panel("Polls by outcome", legend(OUTCOMES, totals, number), bars("Polls", points, OUTCOMES, number)),
    h(
      "div",
      { class: "columns thirds" },
      single("New entries", "new_entries", number),
      single("Mean detection delay", "detection_delay_sec", duration),
      single("Saved by conditional GET", "bytes_saved", bytes),
    ),
    columns(topFeeds(top.top_feeds), topErrors(top.top_errors), topHosts(top.top_hosts), queues(status.queues, refresh)),
    top.sampled && aside("The top lists come from a sample of this large fleet."),
  ];
}

function fleet({ total, ...byHealth }) {
  const links = Object.entries(byHealth).map(
    ([health, count]) => count > 0 && h("a", { href: `#/feeds?health=${health}` }, `${number(count)} ${health}`),
  );
  return panel("Feeds", h("p", { class: "figure" }, number(total)), h("div", { class: "aside links" }, links));
}

function objective({ name, description, value, target, met }) {
  const unlessMissed = value < target ? "too few to judge" : "met";
  const figure = value === null ? "–" : [percent(value), badge(met ? unlessMissed : "missed")];
  return panel(name[0].toUpperCase() + name.slice(1), h("p", { class: "figure" }, figure), aside("Aim: ", description));
}

function ranking(title, rows, nothing, ...cells) {
  return panel(title, rows.length ? table(cells, rows) : empty(nothing));
}

function topFeeds(rows) {
  return ranking(
    "Top feeds",
    rows,
    "No new entries in this time.",
    ["Feed", (feed) => feedLink(feed.id, feed.title || feed.url), "main"],
    ["New entries", (feed) => number(feed.new_entries), "number"],
  );
}

function topErrors(rows) {
  return ranking(
    "Top errors",
    rows,
    "No feed is failing.",
    ["Cause", (row) => [words(row.cause), aside(feedLink(row.feed_id, row.url), ": ", row.error)], "main"],
    ["Feeds", (row) => number(row.feeds), "number"],
  );
}

function topHosts(rows) {
  const name = ({ host, paused_until: until }) => [
    h("a", { href: filteredPage("feeds", { host }) }, host),
    until && aside("It asked for a pause, which ends ", time(until)),
  ];
  return ranking(
    "Hosts in trouble",
    rows,
    "No host is failing, slowed or crowded.",
    ["Host", name, "main"],
    ["Failing feeds", (host) => number(host.failing_feeds), "number"],
    ["Behind by", (host) => (host.backlog_sec ? duration(host.backlog_sec) : "–"), "number"],
  );
}

function queues(depths, refresh) {
  const count = (title, key) => [title, ([, depth]) => number(depth[key]), "number"];
  const cells = [count("Ready", "ready"), count("Delayed", "delayed"), count("In flight", "in_flight"), count("Dead", "dead")];
  const redrive = button("Redrive dead letters", async () => {
    const { redriven } = await send("POST", "/dead-letters/redrive", {});
    notify(`Sent ${counted(redriven, "message")} again.`);
    await refresh();
  }, "more");
  const dead = sum(Object.values(depths).map((depth) => depth.dead));
  return panel("Queue depth", table([["Lane", ([lane]) => lane], ...cells], Object.entries(depths)), dead > 0 && redrive);
}
