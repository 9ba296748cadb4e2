import { get, request } from "../api.js";
import { download, fill, h } from "../dom.js";
import { counted, duration, number } from "../format.js";
import { button, field, filters, input, select } from "../parts/controls.js";
import { aside, badge, empty, feedLink, filteredPage, heading, panel, tags, time } from "../parts/layout.js";
import { listing } from "../parts/loading.js";
import { addFeed } from "./feed-adding.js";
import { importFeeds } from "./feed-importing.js";

const LATE_MS = 5 * 60_000;
const REFRESH_MS = { least: 10_000, most: 300_000, aFeed: 50 };
const HEALTHS = [["", "Any"], ...["healthy", "pending", "degraded", "unhealthy", "paused"].map((name) => [name, name])];
const PAUSED_BY = { gone: "gone", disable_after: "disabled" };
// A minus reverses the API's order.
const SORTS = [
  ["", "Title"],
  ["last_new_entry", "Latest new entry"],
  ["-last_new_entry", "Longest quiet"],
  ["last_poll", "Latest poll"],
  ["next_poll", "Next poll"],
  ["failures", "Most failures"],
  ["added", "Latest added"],
];
const COLUMNS = [
  ["Feed", (feed) => [feedLink(feed.id, feed.title || feed.url), tenant(feed), tags(feed.tags), detail(feed)], "main"],
  ["Health", (feed) => [health(feed), failures(feed)]],
  ["Last new entry", ({ stats }) => time(stats.last_new_entry_at) ?? "–"],
  ["Last poll", ({ stats }) => time(stats.last_fetch_at) ?? "never"],
  ["Next poll", ({ schedule }) => time(schedule.next_poll_at) ?? "–"],
  ["Interval", ({ schedule }) => (schedule.next_poll_at && schedule.interval_sec ? duration(schedule.interval_sec) : "–"), "number"],
];

export const isLate = ({ schedule }) => schedule.next_poll_at && Date.now() - new Date(schedule.next_poll_at) > LATE_MS;

export function health(feed) {
  const cause = PAUSED_BY[feed.paused_by];
  return [badge(feed.health), cause && badge(cause), isLate(feed) && badge("late"), feed.stale && badge("stale")];
}

function failures({ stats }) {
  return stats.consecutive_failures > 0 && aside(counted(stats.consecutive_failures, "failure"));
}

function tenant({ tenant_id }) {
  return tenant_id && h("a", { class: "tag", href: filteredPage("feeds", { tenant_id }) }, `tenant: ${tenant_id}`);
}

function detail({ title, url, stats }) {
  return aside([title && url, stats.last_error].filter(Boolean).join(" · "));
}

const isFiltered = ({ sort, reverse, ...chosen }) => Object.values(chosen).some(Boolean);

function nothing(query) {
  if (isFiltered(query)) return empty("No feed matches.", "Try fewer words, or clear a filter.");
  return empty("No feeds yet.", "Add one by pasting the address of a site or a feed, or import an OPML file.");
}

// Counting and sorting read the feeds, which a stack pays for. So a longer list waits longer.
const refreshMs = (count) => Math.min(Math.max(count * REFRESH_MS.aFeed, REFRESH_MS.least), REFRESH_MS.most);

// The number of feeds that the filters select. A list that is whole on its first page needs no request for it.
function counter(signal) {
  const element = h("span", { id: "count" });
  let latest = 0;

  function reset() {
    latest += 1;
    fill(element, "\u00a0"); // It keeps its line, or the list would jump.
  }

  async function update(chosen, { items, next_cursor: hasMore }) {
    const turn = ++latest;
    const found = hasMore ? await get("/feeds/count", chosen, signal).catch(() => null) : { count: items.length, exact: true };
    if (turn !== latest) return;
    if (!found) return fill(element, "The feeds could not be counted.");
    const { count, exact } = found;
    const total = isFiltered(chosen) ? counted(count, "feed matches", "feeds match") : counted(count, "feed");
    const pace = refreshMs(count) >= 60_000 && ` The list refreshes every ${duration(refreshMs(count) / 1000)}.`;
    fill(element, exact ? `${total}.` : `Up to ${number(count)} feeds match; they are too many to count exactly.`, pace);
    element.count = count;
  }

  return Object.assign(element, { count: 0, reset, update });
}

// The tags in use, for an input's `list`. Loading them reads the feeds, so no timer does it.
// They are only an aid to typing: if they cannot be loaded, `load` gives null and the input works without them.
function tagChoices(signal) {
  const element = h("datalist", { id: "tags" });

  async function load() {
    const page = await get("/tags", { limit: 1000 }, signal).catch(() => null);
    const option = ({ name, feeds }) => h("option", { value: name, label: page.complete && counted(feeds, "feed") });
    if (page) fill(element, page.items.map(option));
    return page;
  }

  return Object.assign(element, { load });
}

export function feeds({ query, signal }) {
  const [total, knownTags, knownTenants] = [counter(signal), tagChoices(signal), h("datalist", { id: "tenants" })];
  let chosen = {};
  const list = listing(signal, "/feeds", COLUMNS, nothing, {
    everyMs: () => refreshMs(total.count),
    loaded({ items, firstPage }) {
      total.update(chosen, firstPage);
      if (items.some((feed) => feed.tenant_id)) tenantField.hidden = false;
    },
  });

  function show({ sort, ...given }) {
    chosen = given;
    total.reset();
    list.show({ ...chosen, sort: sort.replace("-", "") || "title", reverse: sort.startsWith("-") });
  }

  async function loadChoices() {
    const { tenants = [] } = (await knownTags.load()) ?? {};
    fill(knownTenants, tenants.map((value) => h("option", { value })));
    if (tenants.length) tenantField.hidden = false;
  }

  // It goes by the form, since the list follows typing only after a pause.
  async function exportListed() {
    const given = [...new FormData(bar)].filter(([name]) => name !== "sort").map(([name, value]) => [name, value.trim()]);
    download(await (await request("GET", "/opml", { query: Object.fromEntries(given) })).blob(), "feedweir.opml");
  }

  const typed = (name, attributes) => input(name, { value: query.get(name), ...attributes });
  const tenantField = field("Tenant", typed("tenant_id", { list: knownTenants.id, placeholder: "Choose or type" }));
  tenantField.hidden = !query.get("tenant_id");
  const fields = [
    field("Search", typed("q", { type: "search", placeholder: "Title, address or tag" })),
    field("Health", select("health", HEALTHS, query.get("health"))),
    field("Tag", typed("tag", { list: knownTags.id, placeholder: "Choose or type" })),
    field("Host", typed("host")),
    tenantField,
    field("Sort by", select("sort", SORTS, query.get("sort"))),
  ];
  const bar = filters([fields, knownTags, knownTenants], show);
  const actions = [
    button("Export", exportListed),
    button("Import", () => importFeeds(() => Promise.all([list.show(), loadChoices()]))),
    button("Add a feed", addFeed, "primary"),
  ];
  loadChoices();
  return [heading("Feeds", total, actions), bar, panel(null, list)];
}
