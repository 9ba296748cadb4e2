import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";

let made = 0;

// The tags in use, for an input's `list`. Loading them reads the feeds, so no timer does it.
// They are only an aid to typing: if they cannot be loaded, `load` gives null and the input works without them.
export function tagChoices(signal) {
  const element = h("datalist", { id: `tags-${++made}` });

  async function load() {
    const page = await get("/tags", { limit: 1000 }, signal).catch(() => null);
    const option = ({ name, feeds }) => h("option", { value: name, label: page.complete && counted(feeds, "feed") });
    if (page) fill(element, page.items.map(option));
    return page;
  }

  return Object.assign(element, { load });
}
