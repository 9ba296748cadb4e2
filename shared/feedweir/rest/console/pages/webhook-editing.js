// The form that adds a webhook or edits one. Its controls are named as the API names the options.

import { getAll, send } from "../api.js";
import { fill, h } from "../dom.js";
import { button, choice, dialog, field, input, notify, select } from "../parts/controls.js";
import { fieldError } from "../parts/form-errors.js";
import { aside, banner } from "../parts/layout.js";
import { parseTags, tagsText } from "./tag-field.js";
import { nameOf } from "./webhook-facts.js";

const BLANK = { format: "json", include: [], headers: [], filter: { types: [], watches: [], tags: [], feed_ids: [], tenant_ids: [] } };

// `filter` has what the form begins with.
export async function addWebhook(done, filter = {}) {
  const known = await knownChoices();
  const box = dialog("Add a webhook");
  box.ask(controls({ ...BLANK, filter: { ...BLANK.filter, ...filter } }, known), "Add", async (answers, stop) => {
    const hook = await send("POST", "/webhooks", optionsFrom(answers));
    const undo = () => send("DELETE", `/webhooks/${hook.id}`).then(() => (box.close(), done()));
    const mayRegret = stop.aborted || hook.warnings.length > 0;
    const outcome = [h("p", null, `Added ${nameOf(hook)}.`), warnings(hook), mayRegret && h("div", null, button("Remove it again", undo))];
    done();
    // A chat checks no signature, so its secret is of no use.
    if (!known.formats.find(({ name }) => name === hook.format).is_chat) return box.reveal("Signing secret", hook.secret, outcome);
    if (mayRegret) return box.tell(outcome);
    box.close();
    notify(`Added ${nameOf(hook)}.`);
  });
}

// Only what was changed is sent, so the options that imply others work as they do on the command line.
export async function editWebhook(hook, done) {
  const content = controls(hook, await knownChoices());
  const box = dialog("Edit the webhook");
  box.ask(content, "Save", async (answers) => {
    const changes = Object.entries(optionsFrom(answers)).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
    const saved = await send("PATCH", `/webhooks/${hook.id}`, Object.fromEntries(changes));
    await done();
    if (saved.warnings.length) return box.tell([h("p", null, "Saved."), warnings(saved)]);
    box.close();
    notify("Saved.");
  });
  const before = optionsFrom(new FormData(content.closest("form")));
}

const warnings = (hook) => hook.warnings.map((text) => banner("warning", `${text[0].toUpperCase()}${text.slice(1)}.`));

async function knownChoices() {
  const [formats, watches] = await Promise.all([getAll("/webhook-formats"), getAll("/watches")]);
  return { formats: formats.sort((a, b) => (b.name === BLANK.format) - (a.name === BLANK.format)), watches };
}

// A list has a value on each line, since an address or a header may hold a comma.
const lines = (text) => text.split("\n").flatMap((line) => line.trim() || []);
const lineBox = (name, values, attributes) => h("textarea", { name, rows: 2, spellcheck: "false", ...attributes }, values.join("\n"));
const tick = (name, label, checked, value) => choice("checkbox", name, label, { checked, value });

function controls(hook, { formats, watches }) {
  const { filter } = hook;
  const format = select("format", formats.map(({ name, label }) => [name, label]), hook.format);
  const tenants = lineBox("tenant_ids", filter.tenant_ids, { "data-field": "tenant" });
  const address = input("url", { type: "url", required: !hook.id, placeholder: hook.url ?? "https://" });
  const hasMore = [filter.tags, filter.feed_ids, filter.tenant_ids, hook.headers, hook.include].some((list) => list.length) || filter.initial;
  const more = [
    field("Tags", input("tags", { value: tagsText(filter.tags) }), "Only feeds with one of these, with commas between them. Put quotes round a tag that has a comma."),
    field("Feeds", lineBox("feeds", filter.feed_ids, { "data-field": "feed" }), "Only these: an address or an id on each line."),
    field("Tenants", tenants, "Only their events, one on each line."),
    headerControls(hook.headers),
    h("div", null, [
      tick("initial", "Also the entries that a feed has when it is added", filter.initial),
      tick("include", "Send the whole entry with its event", hook.include.length > 0, "entry"),
    ]),
  ];
  return h("div", { class: "stack" }, [
    field("Address", address, hook.id && "Leave it empty to keep the address, whose secret part is not shown."),
    h("div", { class: "pairs" }, field("Label", input("label", { value: hook.label, placeholder: "Such as the channel's name" })), field("Format", format)),
    typeChoices(filter, format, formats),
    watchChoices(filter.watches, tenants, watches),
    h("fieldset", null, [
      h("legend", null, "Repeats"),
      tick("per_story", "Only the first entry of each story", hook.per_story),
      tick("no_duplicates", "An article once, though several feeds have it", hook.no_duplicates),
    ]),
    field("Digest", input("digest", { value: hook.digest }), "Optional: send the events together, such as 1h or 08:00 Europe/Berlin."),
    h("details", { open: hasMore }, h("summary", null, "Filters, headers and more"), h("div", { class: "stack" }, more)),
  ]);
}

function typeChoices(filter, format, formats) {
  const chosen = () => formats.find(({ name }) => name === format.value);
  const hint = aside();

  function explain() {
    const usual = [...chosen().default_types, ...(chosen().is_chat ? ["watched pages' changes"] : [])];
    fill(hint, `With none ticked it gets ${usual.join(", ")}. A watch, one entry of each story or a digest makes that EntryReady.`);
  }

  format.addEventListener("change", explain);
  explain();
  const boxes = chosen().types.map((type) => tick("types", type, filter.types.includes(type), type));
  return h("fieldset", null, h("legend", null, "Events"), ticks(boxes), hint);
}

const ticks = (...boxes) => h("div", { class: "links" }, boxes);

// A watch's name means something only in its tenant, so the choice follows the tenants that are typed.
function watchChoices(initially, tenants, watches) {
  const [boxes, hint] = [ticks(), aside()];

  function offer(ticked) {
    const owners = lines(tenants.value);
    const theirs = watches.filter(({ tenant_id: owner }) => (owner ? owners.includes(owner) : !owners.length));
    const names = [...new Set([...ticked, ...theirs.map(({ name }) => name)])].sort();
    fill(boxes, names.map((name) => tick("watches", name, ticked.includes(name), name)));
    const advice = theirs.length < watches.length && " A tenant's watches are offered once it is named under Tenants.";
    fill(hint, names.length ? "Optional: only the entries that one of these matches." : "There is no watch to choose.", advice);
  }

  tenants.addEventListener("input", () => offer([...boxes.querySelectorAll(":checked")].map((box) => box.value)));
  offer(initially);
  return h("fieldset", null, h("legend", null, "Watches"), boxes, hint);
}

function headerControls(names) {
  const hint = names.length ? `Leave it empty to keep ${names.join(", ")}. Any that you give replace them all.` : "One on each line. Their values are never shown again.";
  return h("div", null, field("Headers", lineBox("headers", [], { placeholder: "Name: value" }), hint), names.length > 0 && tick("no_headers", "Take its headers off"));
}

// An option that is undefined is left out of the request, which keeps what the webhook has.
function optionsFrom(answers) {
  const text = (name) => answers.get(name).trim();
  const each = (names, read) => Object.fromEntries(names.map((name) => [name, read(name)]));
  return {
    url: text("url") || undefined,
    format: text("format"),
    tags: parseTags(text("tags")),
    headers: headersFrom(answers),
    ...each(["label", "digest"], (name) => text(name) || null),
    ...each(["types", "watches", "include"], (name) => answers.getAll(name)),
    ...each(["feeds", "tenant_ids"], (name) => lines(text(name))),
    ...each(["initial", "per_story", "no_duplicates"], (name) => answers.has(name)),
  };
}

function headersFrom(answers) {
  const pairs = lines(answers.get("headers")).map((line, at) => {
    const colon = line.indexOf(":");
    if (colon < 1) throw fieldError("headers", `header ${at + 1} is not of the form "Name: value"`);
    return [line.slice(0, colon), line.slice(colon + 1)];
  });
  return pairs.length || answers.has("no_headers") ? Object.fromEntries(pairs) : undefined;
}
