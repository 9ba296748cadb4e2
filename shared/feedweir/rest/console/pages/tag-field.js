// Tags as one line of text. A tag with a comma in it stands in quotes, as in CSV.

import { field, input } from "../parts/controls.js";

const PART = /\s*(?:"((?:[^"]|"")*)"\s*|“([^”]*)”\s*|([^,]*))(?:,|$)/g;
const HINT = "Optional, with commas between them. Put quotes round a tag that has a comma.";

const quoted = (tag) => (/,|^["“]/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag);
export const tagsText = (tags) => tags.map(quoted).join(", ");

// A `known` tag is kept whole even if it is typed without its quotes.
export function parseTags(text, known = []) {
  const parts = [...text.matchAll(PART)].map(([, plain, curly, bare]) => (plain?.replaceAll('""', '"') ?? curly ?? bare).trim());
  const pieces = (tag) => tag.split(",").map((piece) => piece.trim());
  const tags = [];
  while (parts.length) {
    const whole = known.find((tag) => tag.includes(",") && pieces(tag).every((piece, at) => piece === parts[at]));
    tags.push(whole ?? parts[0]);
    parts.splice(0, whole ? pieces(whole).length : 1);
  }
  return tags.filter(Boolean);
}

export const tagField = (tags = []) => field("Tags", input("tags", { value: tagsText(tags), "data-field": "add_tags" }), HINT);
