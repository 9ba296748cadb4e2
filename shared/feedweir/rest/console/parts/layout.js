// What pages are built from.

import { h } from "../dom.js";
import { distance, words } from "../format.js";

const TONES = {
  good: ["healthy", "new_entries", "fetched", "met", "added", "NewEntry", "EntryReady", "delivering"],
  warning: ["degraded", "failed", "stale", "late", "refusing", "no_entry", "FeedHealthChanged"],
  bad: ["unhealthy", "error", "dead", "missed", "failing", "EntryRemoved"],
  info: ["pending", "fetching", "stored", "updated", "EntryUpdated", "FeedUpdated"],
};

export function heading(title, about, ...actions) {
  document.title = `${title} · feedweir`;
  const text = h("div", null, h("h1", null, title), about && h("p", { class: "quiet" }, about));
  return h("div", { class: "heading" }, text, h("div", { class: "actions" }, actions));
}

export const panel = (title, ...content) => h("section", { class: "panel" }, title && h("h2", null, title), content);
export const columns = (...panels) => h("div", { class: "columns" }, panels);
export const aside = (...text) => h("div", { class: "aside" }, text);
export const code = (text) => h("code", null, text);

export function empty(title, ...advice) {
  return h("div", { class: "empty" }, h("strong", null, title), advice.length > 0 && h("p", null, advice));
}

export function banner(tone, ...content) {
  return h("div", { class: `banner ${tone}`, role: tone === "bad" ? "alert" : null }, content);
}

export function badge(name) {
  const tone = Object.keys(TONES).find((tone) => TONES[tone].includes(name));
  return h("span", { class: `badge ${tone ?? ""}` }, words(name));
}

// Each column is [title, row => content, class].
export function table(columns, rows) {
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const body = rows.map((row) => tableRow(columns, row));
  return h("table", null, h("thead", null, h("tr", null, head)), h("tbody", null, body));
}

export function tableRow(columns, row) {
  const cells = columns.map(([title, cell, kind]) => h("td", { class: kind, "data-title": title }, cell(row)));
  return h("tr", null, cells);
}

export function facts(known) {
  const pairs = Object.entries(known).filter(([, value]) => value);
  return h("dl", null, pairs.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

export function time(at) {
  return at && h("time", { datetime: at, title: new Date(at).toString() }, distance(at, Date.now()));
}

setInterval(() => {
  for (const each of document.querySelectorAll("time")) each.textContent = distance(each.dateTime, Date.now());
}, 5000);

// A publisher chooses the address, so only the web's own schemes become links.
export function outside(url, text = url) {
  return /^https?:\/\//i.test(url ?? "") ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, text) : text;
}

export const filteredPage = (page, filters) => `#/${page}?${new URLSearchParams(filters)}`;
export const feedLink = (id, text) => h("a", { href: `#/feeds/${id}` }, text);

export function tags(names) {
  return names.map((tag) => h("a", { class: "tag", href: filteredPage("feeds", { tag }) }, tag));
}
