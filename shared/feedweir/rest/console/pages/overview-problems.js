import { send } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { button, notify } from "../parts/controls.js";
import { aside, banner, code, filteredPage, time } from "../parts/layout.js";

const feedOr = (health) => (id) => (id ? `#/feeds/${id}` : filteredPage("feeds", { health }));

// The page where each kind of problem is mended, given its subject.
const PLACES = {
  unhealthy_feeds: feedOr("unhealthy"),
  feed_given_up: feedOr("paused"),
  scraper: feedOr("degraded"),
  pages: (feed) => (feed ? filteredPage("frontier", { feed }) : "#/frontier"),
  crowded_host: (host) => filteredPage("feeds", { host }),
  webhook: (id) => `#/webhooks/${id}`,
};

export function verdict(status, refresh) {
  const { problem_details: problems, feeds, location, last_dispatch_at: ticked, last_run_at: ran } = status;
  const paused = status.paused_webhooks;
  const place = aside(
    location,
    ticked && [" · last dispatch ", time(ticked)],
    ran && [" · last run --once ", time(ran)],
    paused > 0 && [" · ", h("a", { href: "#/webhooks" }, counted(paused, "paused webhook"))],
  );
  if (problems.length) {
    const list = h("ul", null, problems.map((each, at) => problem(each, problems[at + 1], refresh)));
    return banner("warning", h("div", null, h("strong", null, "This needs a person"), list, place));
  }
  if (feeds.total) return banner("good", h("div", null, h("strong", null, "Nothing needs you."), place));
  const add = h("a", { href: "#/feeds" }, "Add a feed or import a list");
  const start = !status.polling && aside("Nothing is polling yet. On a store, start the workers with ", code("feedweir run"), ".");
  return banner("info", h("div", null, h("strong", null, "No feeds yet. "), add, start, place));
}

// Advice that several problems share is given once, after the last of them.
function problem({ kind, text, advice, subject }, next, refresh) {
  const href = PLACES[kind]?.(subject);
  const accept = kind === "feed_given_up" && subject && [" ", leavePaused(subject, refresh)];
  return h("li", null, href ? h("a", { href }, text) : text, accept, advice && advice !== next?.advice && aside(advice));
}

function leavePaused(id, refresh) {
  return button("Leave paused", async () => {
    await send("PATCH", `/feeds/${id}`, { paused: true });
    notify("It stays paused, and is no longer reported.");
    await refresh();
  });
}
