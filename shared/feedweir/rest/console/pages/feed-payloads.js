import { get, request } from "../api.js";
import { download, h } from "../dom.js";
import { bytes, counted } from "../format.js";
import { button, dialog } from "../parts/controls.js";
import { aside, badge, banner, empty, facts, panel, table, time } from "../parts/layout.js";

// A failing feed's last good payload is listed even if error pages have come after it.
export function payloads(fetches, lastGood) {
  const isLastGood = (fetch) => fetch.fetch_id === lastGood?.fetch_id;
  const rows = lastGood && !fetches.some(isLastGood) ? [...fetches, lastGood] : fetches;
  const columns = [
    ["Fetched", (fetch) => [time(fetch.fetched_at), isLastGood(fetch) && [" ", badge("last_good")]]],
    ["HTTP", (fetch) => fetch.http_status],
    ["Size", (fetch) => [bytes(fetch.content_length), fetch.truncated && ", cut off"], "number"],
    ["Body", (fetch) => button("View", () => viewPayload(fetch), "small"), "number"],
  ];
  const none = empty("Nothing stored yet.", "A poll stores the body when it has changed.");
  return panel("Raw payloads", rows.length ? table(columns, rows) : none);
}

export async function viewPayload({ fetch_id: id, response_headers: headers, content_length: size }) {
  const { text, complete, warning } = await get(`/raw/${id}/text`);
  const content = [
    h("details", null, h("summary", null, "Response headers"), facts(headers)),
    warning && banner("warning", warning),
    h("pre", { tabindex: 0, "aria-label": "The body" }, text),
    !complete && aside(`These are the first ${counted([...text].length, "character")} of ${bytes(size)}.`),
  ];
  dialog("Raw payload", "wide").tell(content, button("Download", () => save(id)));
}

async function save(id) {
  const response = await request("GET", `/raw/${id}`);
  // A stack redirects to S3, which the console may not load from.
  if (!response.ok) throw new Error(`It is too large for the console. Run: feedweir raw ${id}`);
  download(await response.blob(), id);
}
