// Values as words. Pure.

const SPANS = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];
const SIZES = [
  [1e12, "TB"],
  [1e9, "GB"],
  [1e6, "MB"],
  [1e3, "KB"],
  [1, "B"],
];

export const QUOTA_LABELS = { max_feeds: "Most feeds", max_watches: "Most watches", max_webhooks: "Most webhooks" };

function scaled(value, units) {
  const [size, unit] = units.find(([size]) => value >= size) ?? units.at(-1);
  return `${(value / size).toLocaleString("en", { maximumFractionDigits: value < 10 * size ? 1 : 0 })}\u00a0${unit}`;
}

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const duration = (seconds) => scaled(Math.round(seconds), SPANS);
export const bytes = (count) => scaled(count, SIZES);
export const words = (name) => name.replaceAll("_", " ");
export const sum = (values) => values.reduce((total, value) => total + value, 0);

// Rounded down, so that a share that misses its target never reads as meeting it.
export const percent = (share) => `${Math.floor(share * 1000 + 1e-9) / 10}%`;

export function moment(time) {
  return new Date(time).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
}

export function distance(time, now) {
  const seconds = (new Date(time) - now) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  const span = duration(Math.abs(seconds) < 60 ? Math.abs(seconds) : Math.round(Math.abs(seconds) / 60) * 60);
  return seconds > 0 ? `in ${span}` : `${span} ago`;
}
