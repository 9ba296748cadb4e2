import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { ask, choice, confirmLoss, field, input, notify } from "../parts/controls.js";
import { aside } from "../parts/layout.js";
import { lastAddress } from "../parts/places.js";
import { parseTags, tagField } from "./tag-field.js";
import { valueInput } from "./settings.js";

const USUAL = ["policy", "interval", "min_interval", "max_interval"];

// Only what was touched is sent, since a value is shown without its password.
export async function editFeed(feed, done) {
  const { items } = await get("/settings", { limit: 1000 });
  const rank = ({ name }) => (USUAL.includes(name) ? USUAL.indexOf(name) : USUAL.length);
  const settings = items.filter((setting) => setting.scope === "feed").sort((a, b) => rank(a) - rank(b));
  const own = ({ name, value, description }) => field(name, valueInput(name, feed.settings[name] ?? "", value), description);
  const isUsual = ({ name }) => USUAL.includes(name) || name in feed.settings;
  const untried = h("div"); // It offers to skip the trial, once a scraper has failed it.

  function offerToSkipTrial(error) {
    if (error.problem?.check_failed) fill(untried, choice("checkbox", "untried", "Save without trying the scraper"));
    throw error;
  }

  const content = h(
    "div",
    { class: "stack" },
    field("Address", input("url", { value: feed.url, required: true })),
    tagField(feed.tags),
    aside("A setting that is left empty follows the store's, shown in grey."),
    h("div", { class: "pairs" }, settings.filter(isUsual).map(own)),
    h("details", null, h("summary", null, "More settings"), h("div", { class: "pairs" }, settings.filter((each) => !isUsual(each)).map(own))),
    untried,
  );
  ask("Edit the feed", content, "Save", async (answers) => {
    const touched = [...content.querySelectorAll(".field [name]")].filter((each) => each.value !== each.defaultValue);
    const changes = touched.map(({ name, value }) => [name, name === "tags" ? parseTags(value, feed.tags) : value.trim() || null]);
    await send("PATCH", `/feeds/${feed.id}`, Object.fromEntries(changes), { check: !answers.has("untried") }).catch(offerToSkipTrial);
    notify("Saved.");
    await done();
  });
}

export function removeFeed(feed) {
  const content = [
    h("p", null, "Polling of ", h("bdi", null, feed.title || feed.url), " stops. Adding it again makes a new feed."),
    choice("checkbox", "purge", "Delete its entries and payloads too"),
  ];
  confirmLoss("Remove the feed", content, "Remove", async (answers) => {
    await send("DELETE", `/feeds/${feed.id}`, null, { purge: answers.has("purge") });
    notify("Removed.");
    location.hash = lastAddress("#/feeds");
  });
}
