// Parts of a page that the API fills, and keeps fresh while the tab is in view.

import { get } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { button } from "./controls.js";
import { banner, time } from "./layout.js";
import { keepPlace, takePlace } from "./places.js";
import { steadyTable } from "./steady-table.js";

const PAGE = 50;
const LIST_EVERY_MS = 10_000;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const waiting = () => h("div", { class: "waiting" }, "Loading…");

// `loadedAt` is the time of what is still shown, if anything is.
function failure(error, retry, loadedAt) {
  const age = loadedAt && [" What is shown is out of date: it was loaded ", time(loadedAt), "."];
  return banner("bad", h("span", null, error.message, age), button("Try again", retry));
}

// Refresh after each wait, and when the tab comes back into view. A hidden tab makes no request.
async function keepFresh(signal, refresh, waitMs) {
  const ifInView = () => !document.hidden && !signal.aborted && refresh();
  document.addEventListener("visibilitychange", ifInView, { signal });
  while (!signal.aborted) {
    await pause(waitMs());
    await ifInView();
  }
}

// An element that shows what `load` gives, and loads again every so often. After a failure, what it had stays below
// the error.
export function live(signal, load, render, everyMs) {
  const [trouble, content] = [h("div"), h("div", { class: "stack" }, waiting())];
  let [shown, loadedAt, latest] = [null, null, 0];

  async function refresh() {
    const turn = ++latest;
    try {
      const data = await load();
      if (turn !== latest || signal.aborted) return;
      fill(trouble);
      if (shown !== JSON.stringify(data)) refill(content, render(data));
      [shown, loadedAt] = [JSON.stringify(data), new Date().toISOString()];
    } catch (error) {
      if (turn !== latest || signal.aborted) return;
      refill(trouble, failure(error, refresh, loadedAt));
      if (!shown) fill(content);
    }
  }

  queueMicrotask(async () => {
    await refresh();
    if (everyMs) keepFresh(signal, refresh, () => everyMs);
  });
  return Object.assign(h("div", { class: "stack" }, trouble, content), { refresh });
}

// A table of one of the API's lists, a page at a time. `show(query)` starts it afresh, and `show()` reads again as
// many rows as it has. `loaded({ items, firstPage, hasMore })` is called after each reading.
// `everyMs` may be a function, for a list whose cost varies. 0 stops the timer.
export function listing(signal, path, columns, whenEmpty, { everyMs = LIST_EVERY_MS, loaded } = {}) {
  const [trouble, content] = [h("div"), h("div", null, waiting())];
  const element = h("div", { class: "stack" }, trouble, content);
  const [rows, more] = [steadyTable(columns), button("Show more", showMore, "more")];
  let [asked, address, wanted] = [{}, null, PAGE];
  let [shown, reading] = [null, null];

  // Add pages to `before` until it has the rows wanted. A filter can leave a page short though more follow.
  async function read(before, stopped) {
    const found = { items: [], requests: 0, at: new Date().toISOString(), ...before };
    do {
      const page = await get(path, { ...asked, limit: PAGE, cursor: found.cursor }, stopped);
      found.firstPage ??= page;
      found.items = [...found.items, ...page.items];
      found.cursor = page.next_cursor;
      found.requests += 1;
    } while (found.cursor && found.items.length <= wanted - PAGE);
    return found;
  }

  function draw({ items, cursor, firstPage }) {
    fill(trouble);
    more.hidden = !cursor;
    rows.update(items);
    if (!items.length) refill(content, whenEmpty(asked));
    else if (!content.contains(rows)) fill(content, rows, more);
    loaded?.({ items, firstPage, hasMore: Boolean(cursor) });
  }

  async function load(before) {
    reading?.abort();
    reading = new AbortController();
    try {
      shown = await read(before, AbortSignal.any([signal, reading.signal]));
      draw(shown);
    } catch (error) {
      if (error.name === "AbortError") return;
      refill(trouble, failure(error, () => load(), shown?.at));
      if (!shown) fill(content);
    }
    [reading, element.ariaBusy] = [null, null];
  }

  async function showMore() {
    if (!shown) return; // The rows in view belong to a filter that is being replaced.
    const had = shown.items.length;
    wanted = had + PAGE;
    await load(shown);
    rows.tBodies[0].rows[had]?.querySelector("a, button")?.focus();
  }

  async function show(query) {
    if (signal.aborted) return;
    if (address && !query) return load();
    const place = address ? null : takePlace(location.hash);
    [asked, address, wanted, shown] = [query ?? {}, location.hash, place?.wanted ?? PAGE, null];
    element.ariaBusy = "true";
    await load();
    if (place && !signal.aborted) scrollBy(0, element.getBoundingClientRect().top - place.top);
  }

  signal.addEventListener("abort", () => shown && keepPlace(address, { wanted, top: element.getBoundingClientRect().top }));
  // A list that takes many requests waits as many times longer, so that an open tab costs the same whatever it shows.
  const waitMs = () => (typeof everyMs === "function" ? everyMs() : everyMs) * (shown?.requests ?? 1);
  if (everyMs) keepFresh(signal, () => address && !reading && load(), waitMs);
  return Object.assign(element, { show });
}
