import { get, send } from "../api.js";
import { h } from "../dom.js";
import { ask, button, field, filters, input, notify } from "../parts/controls.js";
import { aside, badge, code, empty, heading, panel, table } from "../parts/layout.js";
import { live } from "../parts/loading.js";

const EVERY_MS = 30_000;
const OF_SEVERAL_LINES = ["keep", "drop", "scraper"];

export function valueInput(name, value, placeholder) {
  if (OF_SEVERAL_LINES.includes(name)) return h("textarea", { name, placeholder, rows: 3, spellcheck: "false" }, value);
  return input(name, { value, placeholder });
}

export function settings({ query, signal }) {
  let wanted = "";
  const matches = ({ name, description }) => `${name} ${description}`.toLowerCase().includes(wanted);
  const load = async () => (await get("/settings", { limit: 1000 }, signal)).items.filter(matches);
  const columns = [
    ["Setting", (setting) => [code(setting.name), aside(setting.description)], "main"],
    ["Value", (setting) => setting.value || "–", "loose"],
    ["Source", (setting) => badge(setting.source)],
    ["Actions", (setting) => actions(setting, list.refresh), "number"],
  ];
  const list = live(signal, load, (found) => (found.length ? table(columns, found) : empty("No setting matches.")), EVERY_MS);
  const search = filters(field("Search", input("q", { type: "search", value: query.get("q") })), ({ q }) => {
    wanted = q.toLowerCase();
    list.refresh();
  });
  const about = "A feed's own value comes first, then a stored one, the environment's and the default.";
  return [heading("Settings", about), search, panel(null, list)];
}

function actions({ name, value, source, scope, description }, done) {
  if (scope === "environment") return aside("Environment only");

  async function write(method, json) {
    await send(method, `/settings/${name}`, json);
    notify("Saved. Workers take it up within a minute.");
    await done();
  }

  function change() {
    const control = valueInput(name, value);
    control.dataset.field = "value";
    const save = () => control.value !== control.defaultValue && write("PUT", { value: control.value.trim() });
    ask("Change a setting", field(name, control, description), "Save", save);
  }

  return [source === "stored" && button("Reset", () => write("DELETE"), "small"), button("Change", change, "small")];
}
