// Shows the page that the address's fragment names. A page is a function that returns nodes. It is given the address's
// `id` and `query`, a `signal` that is aborted when the page is left, and `again`, which shows it afresh.

import { forgetToken, hasToken, onRefusal, takeTokenFromAddress } from "./api.js";
import { h } from "./dom.js";
import { blocked } from "./pages/blocked.js";
import { directory } from "./pages/directory.js";
import { events } from "./pages/events.js";
import { feed } from "./pages/feed.js";
import { feeds } from "./pages/feeds.js";
import { frontier } from "./pages/frontier.js";
import { overview } from "./pages/overview.js";
import { settings } from "./pages/settings.js";
import { signIn } from "./pages/sign-in.js";
import { tenants } from "./pages/tenants.js";
import { watches } from "./pages/watches.js";
import { webhooks } from "./pages/webhooks.js";
import { clearNotices } from "./parts/controls.js";
import { empty, heading } from "./parts/layout.js";
import { takePlace } from "./parts/places.js";

const PAGES = new Map(
  Object.entries({ "": overview, feeds, events, frontier, directory, watches, webhooks, tenants, blocked, settings }),
);
const main = document.querySelector("main");
let current = new AbortController();

function lost() {
  return [heading("No such page"), empty("The console has no page here.", h("a", { href: "#/" }, "Go to the overview"))];
}

function pageFor(name, id) {
  if (!hasToken()) return signIn;
  if (name === "feeds" && id) return feed;
  return PAGES.get(name) ?? lost;
}

function show() {
  takeTokenFromAddress();
  current.abort();
  current = new AbortController();
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id] = path.split("/");
  const page = pageFor(name, id);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  for (const dialog of document.querySelectorAll("dialog")) dialog.dispatchEvent(new Event("cancel"));
  document.body.classList.toggle("signed-out", page === signIn);
  if (page === signIn) clearNotices();
  main.replaceChildren(...page({ id, query: new URLSearchParams(query), signal: current.signal, again: show }));
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    search.select();
  }
});
document.querySelector("#skip").addEventListener("click", () => main.focus());
document.querySelector("#sign-out").addEventListener("click", () => {
  forgetToken();
  show();
});
// The menu leads to the top of a list, where Back leads to the place that was left.
document.querySelector("nav").addEventListener("click", (event) => takePlace(event.target.hash));
// Signing in or out in one tab does so in the others.
addEventListener("storage", show);
history.scrollRestoration = "manual";
onRefusal(show);
show();
