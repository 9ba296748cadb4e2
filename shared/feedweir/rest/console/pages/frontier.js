import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, number, sum } from "../format.js";
import { button, field, filters, input, notify, select } from "../parts/controls.js";
import { aside, badge, code, empty, feedLink, filteredPage, heading, outside, panel, table, time } from "../parts/layout.js";
import { listing, live } from "../parts/loading.js";

const STATUSES = ["pending", "fetching", "fetched", "failed", "dead"];
const RETRIABLE = ["failed", "dead"];
const HOSTS_SHOWN = 12;
const COUNTS_EVERY_MS = 60_000; // Counting reads an index of every page.
// What `next_attempt_at` means, by status. For a page that is being fetched, it is only the end of a lease.
const NEXT_ATTEMPT = {
  pending: "next try due ",
  failed: "next try due ",
  fetched: "to be checked again ",
  dead: "given up for now, and to be checked again ",
};
const COLUMNS = [
  ["Page", (page) => [outside(page.url), outlook(page)], "main"],
  ["Status", (page) => [badge(page.status), page.missed_by.length > 0 && badge("no_entry")]],
  ["From", (page) => (page.feed_ids.length ? feedLink(page.feed_ids[0], page.origin) : page.origin)],
  ["Found", (page) => time(page.found_at)],
  ["Priority", (page) => page.priority, "number"],
];

function outlook({ status, reason, next_attempt_at: at }) {
  const next = at && NEXT_ATTEMPT[status] && [NEXT_ATTEMPT[status], time(at)];
  return aside(reason, reason && next && " · ", next);
}

function nothing({ status, host, feed }) {
  if (status || host || feed) return empty("No page matches.");
  return empty("No pages yet.", "Sitemaps, scraped sites and feeds with ", code("full_text"), " put their pages here.");
}

export function frontier({ query, signal }) {
  const bulk = h("div", { class: "actions" });
  const list = listing(signal, "/frontier", [...COLUMNS, ["Actions", pageActions, "number"]], nothing, { loaded });
  const counts = live(signal, () => get("/frontier/counts", {}, signal), (found) => byHost(found, retryAll), COUNTS_EVERY_MS);
  const changed = () => Promise.all([counts.refresh(), list.show()]);

  async function report(pages) {
    notify(pages ? `${counted(pages, "page")} will be tried again.` : "There was nothing to retry.");
    await changed();
  }

  // Each status is asked for by name. With none, the API would retry skipped pages too, which are listed as fetched.
  async function retryAll(statuses, filter) {
    let pages = 0;
    for (const status of statuses) pages += await retry({ ...filter, status });
    await report(pages);
  }

  async function dismiss({ id }) {
    await send("POST", "/frontier/dismiss", { ids: [id] });
    notify("The overview no longer reports this page.");
    await changed();
  }

  function pageActions(page) {
    const isMissed = page.missed_by.length > 0;
    return [
      (isMissed || RETRIABLE.includes(page.status)) && button("Retry", async () => report(await retry({ ids: [page.id] })), "small"),
      isMissed && button("Dismiss", () => dismiss(page), "small"),
    ];
  }

  // The list goes by status, so the pages to retry may all be beyond the rows that have been read.
  function loaded({ items, hasMore }) {
    bulk.hidden = !hasMore && !items.some((page) => RETRIABLE.includes(page.status));
  }

  function show(filter) {
    bulk.hidden = true;
    const statuses = RETRIABLE.filter((status) => [status, ""].includes(filter.status));
    fill(bulk, statuses.length > 0 && button(`Retry all ${statuses.join(" and ")} pages in this list`, () => retryAll(statuses, filter)));
    list.show(filter);
  }

  const fields = [
    field("Host", input("host", { type: "search", value: query.get("host"), placeholder: "example.org" })),
    field("Feed", input("feed", { value: query.get("feed"), placeholder: "Its id" })),
    field("Status", select("status", [["", "Any"], ...STATUSES.map((name) => [name, name])], query.get("status"))),
  ];
  return [heading("Frontier", "Every page that is to be fetched, or has been."), counts, filters(fields, show), bulk, panel(null, list)];
}

// Return the number of pages that were made pending.
async function retry(filter) {
  let [pages, cursor] = [0, null];
  do {
    const reply = await send("POST", "/frontier/retry", { ...filter, cursor });
    [pages, cursor] = [pages + reply.pages, reply.next_cursor];
  } while (cursor);
  return pages;
}

function byHost({ counts, capped }, retryAll) {
  if (!counts.length) return null;
  const pages = (rows, ...statuses) => sum(rows.filter((row) => statuses.includes(row.status)).map((row) => row.pages));
  const hosts = [...Map.groupBy(counts, (row) => row.host)];
  hosts.sort(([, a], [, b]) => pages(b, ...RETRIABLE) - pages(a, ...RETRIABLE) || pages(b, ...STATUSES) - pages(a, ...STATUSES));
  const link = (filter, text) => h("a", { href: filteredPage("frontier", filter) }, text);
  const count = (status) => ([host, rows]) => (pages(rows, status) ? link({ host, status }, number(pages(rows, status))) : "–");
  const retryHost = (host) => button("Retry failed and dead", () => retryAll(RETRIABLE, { host }), "small");
  const columns = [
    ["Host", ([host]) => link({ host }, host), "main"],
    ...STATUSES.map((status) => [status, count(status), "number"]),
    ["Action", ([host, rows]) => pages(rows, ...RETRIABLE) > 0 && retryHost(host), "number"],
  ];
  const total = (status) => h("p", { class: "figure" }, number(pages(counts, status)), capped.includes(status) && "+");
  return [
    h("div", { class: "tiles" }, STATUSES.map((status) => panel(status, total(status)))),
    panel(
      "By host",
      table(columns, hosts.slice(0, HOSTS_SHOWN)),
      hosts.length > HOSTS_SHOWN && aside(`The ${HOSTS_SHOWN} with the most trouble, of ${number(hosts.length)}.`),
    ),
  ];
}
