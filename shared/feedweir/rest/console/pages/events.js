import { get } from "../api.js";
import { button } from "../parts/controls.js";
import { empty, heading, panel } from "../parts/layout.js";
import { live } from "../parts/loading.js";
import { steadyTable } from "../parts/steady-table.js";
import { eventColumns, feedNameIn } from "./event-rows.js";

const EVERY_MS = 2000;
const [PAGE, LARGEST_PAGE] = [100, 1000];

// An unbroken stretch of the log, newest first. `older` is the cursor to go back from, unless nothing is older.
function logWindow(signal) {
  const read = (query) => get("/events", query, signal);
  let room = PAGE;

  // A page is empty, though more follow, where a tenant's events are being erased.
  async function back(cursor) {
    const { items, next_cursor: older } = await read({ order: "newest", cursor, limit: PAGE });
    return items.length || !older ? { items, older } : back(older);
  }

  async function withNewer(shown) {
    const { items, older } = shown;
    if (!items.length) return back();
    const page = await read({ after: items[0].cursor, limit: Math.min(room, LARGEST_PAGE) }).catch((error) => {
      if (error.status !== 410) throw error;
    });
    if (!page || page.next_cursor) return back(); // Too far behind. "Show older" leads to what came between.
    if (!page.items.length) return shown;
    const all = [...page.items.toReversed(), ...items];
    return { items: all.slice(0, room), older: all.length > room ? all[room - 1].cursor : older };
  }

  async function withOlder(shown) {
    if (!shown.older) return shown;
    const { items, older } = await back(shown.older);
    room = shown.items.length + items.length + LARGEST_PAGE; // New events must not push out what was just asked for.
    return { items: [...shown.items, ...items], older };
  }

  return { withNewer, withOlder };
}

export function events({ signal }) {
  const [log, feedNames] = [logWindow(signal), new Map()];
  const rows = steadyTable(eventColumns(feedNames));
  let [shown, paused, reading] = [null, false, Promise.resolve()];

  // Readings take turns, since each goes on from what the last one left.
  function extend(by) {
    const read = async () => draw(await by(shown ?? { items: [] }));
    return (reading = reading.then(read, read));
  }

  function draw(next) {
    if (next === shown) return;
    shown = next;
    for (const event of shown.items.toReversed()) if (feedNameIn(event)) feedNames.set(event.detail.feed_id, feedNameIn(event));
    rows.update(shown.items);
    more.hidden = !shown.older;
  }

  async function load() {
    if (!paused || !shown) await extend(log.withNewer);
    return shown.items.length > 0;
  }

  async function showOlder() {
    const had = shown.items.length;
    await extend(log.withOlder);
    rows.tBodies[0].rows[had]?.querySelector("a, button").focus();
  }

  function togglePause() {
    paused = !paused;
    toggle.textContent = paused ? "Resume" : "Pause";
    content.refresh();
  }

  const [more, toggle] = [button("Show older", showOlder, "more"), button("Pause", togglePause)];
  const none = () => empty("No events yet.", "New entries and changes of health appear here as they happen.");
  const content = live(signal, load, (hasEvents) => (hasEvents ? [rows, more] : none()), EVERY_MS);
  return [heading("Events", "The log as it grows, newest first.", toggle), panel(null, content)];
}
