import { h } from "../dom.js";
import { button, field, filters, input } from "../parts/controls.js";
import { aside, badge, code, empty, feedLink, heading, outside, panel } from "../parts/layout.js";
import { listing } from "../parts/loading.js";
import { subscribe } from "./feed-subscribing.js";

const COLUMNS = [
  ["Feed", (feed) => [outside(feed.site_url ?? feed.url, feed.title || feed.url), aside(feed.description), feed.title && aside(feed.url)], "main"],
  ["Topics", (feed) => feed.topics.slice(0, 3).map((topic) => h("span", { class: "tag" }, topic)), "loose"],
  ["Subscription", subscription, "number"],
];

function subscription(feed) {
  if (feed.feed_id) return [badge(feed.health), feedLink(feed.feed_id, "Open")];
  const control = button("Subscribe", async () => {
    const id = await subscribe({ url: feed.url });
    if (!id) return;
    const link = feedLink(id, "Open");
    control.replaceWith(link);
    link.focus();
  }, "small");
  return control;
}

function nothing({ q }) {
  const seeding = ["It holds the feeds that you add, and the lists that you load with ", code("feedweir directory seed FILE"), "."];
  return empty(q ? "Nothing matches." : "Type a name, a domain or a topic.", seeding);
}

export function directory({ query, signal }) {
  const list = listing(signal, "/directory", COLUMNS, nothing, { everyMs: 0 });
  const search = input("q", { type: "search", value: query.get("q"), placeholder: "Name, domain or topic", autofocus: true });
  return [heading("Directory", "Known feeds, subscribed to or not."), filters(field("Search", search), list.show), panel(null, list)];
}
