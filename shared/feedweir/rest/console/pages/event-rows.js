// How each type of event reads in a table.

import { h } from "../dom.js";
import { counted, words } from "../format.js";
import { button, dialog } from "../parts/controls.js";
import { aside, badge, feedLink, outside, time } from "../parts/layout.js";

const REMOVALS = { tombstone: "its feed says that it was deleted", unlisted: "its feed no longer lists it", gone: "its page answers 410" };

const changes = ({ changed }) => changed?.length && `changed: ${changed.map(words).join(", ")}`;
const newness = (detail) => [detail.initial && "initial", detail.duplicate_of && "also in another feed"];

// What there is to say of each type, beyond its entry and its feed.
const NOTES = {
  NewEntry: newness,
  EntryReady: (detail) => [
    detail.watches?.length && `${detail.edited ? "after an edit, matches" : "matches"} ${detail.watches.join(", ")}`,
    detail.story_id && (detail.first_in_story ? "starts a story" : "joins a story"),
    detail.language && `language: ${detail.language}`,
    detail.full_text === "failed" && "no full text",
    newness(detail),
  ],
  EntryUpdated: (detail) => [
    changes(detail),
    detail.diff && `${counted(detail.diff.added.length, "line")} added, ${detail.diff.removed.length} removed`,
  ],
  EntryRemoved: ({ reason }) => [REMOVALS[reason] ?? reason],
  FeedUpdated: (detail) => [changes(detail)],
  FeedHealthChanged: ({ previous, health, reason }) => [`${previous} → ${health}`, reason],
};

// Some types do not name their feed, so `feedNames` has the names that other events gave.
export function eventColumns(feedNames) {
  return [
    ["Type", (event) => badge(event.type)],
    ["Event", (event) => describe(event, feedNames), "main"],
    // An earlier release gave only NewEntry a time.
    ["When", ({ detail }) => time(detail.occurred_at ?? detail.ingested_at) ?? "Not recorded"],
    ["Detail", (event) => button("JSON", () => showJson(event), "small"), "number"],
  ];
}

export const feedNameIn = ({ type, detail }) => (type === "FeedUpdated" ? detail.title : detail.feed_title);

function describe(event, feedNames) {
  const { type, detail } = event;
  const name = feedNameIn(event) || detail.url || feedNames.get(detail.feed_id) || `Feed ${detail.feed_id?.slice(0, 8)}`;
  const feed = feedLink(detail.feed_id, name);
  const notes = [NOTES[type]?.(detail), detail.tenant_id && `tenant ${detail.tenant_id}`].flat(Infinity).filter(Boolean);
  if (!detail.entry_uid) return [feed, aside(notes.join(" · "))];
  const title = detail.title || detail.excerpt || detail.canonical_link || detail.entry_uid;
  return [outside(detail.canonical_link, title), aside(feed, notes.map((note) => ` · ${note}`))];
}

function showJson({ type, cursor, detail }) {
  dialog(type, "wide").tell(h("pre", { tabindex: 0 }, JSON.stringify({ type, cursor, detail }, null, 2)));
}
