import { send } from "../api.js";
import { h } from "../dom.js";
import { button, choice, confirmLoss, dialog, notify } from "../parts/controls.js";
import { aside, badge, code, empty, panel, time } from "../parts/layout.js";
import { listing } from "../parts/loading.js";

export function keysPanel(tenant_id, signal) {
  const columns = [
    ["Id", (key) => code(key.id), "main"],
    ["Access", (key) => badge(key.read_only ? "read only" : "read and write")],
    ["Added", (key) => time(key.added_at)],
    ["Action", (key) => button("Revoke", () => revoke(key, list.show), "small"), "number"],
  ];
  const none = () => empty("No keys.", "A key lets the tenant's program call the REST API, and reach only its own data.");
  const list = listing(signal, "/keys", columns, none, { everyMs: 60_000 });
  list.show({ tenant_id });
  return panel("Keys", list, h("div", { class: "actions" }, button("Add a key", () => add(tenant_id, list.show))));
}

function add(tenant_id, done) {
  const box = dialog("Add a key");
  const content = [
    h("p", null, "The key reaches only the data of ", code(tenant_id), ". It is shown once."),
    choice("checkbox", "read_only", "Read only: it can change nothing"),
  ];
  box.ask(content, "Add", async (answers) => {
    const { id, key } = await send("POST", "/keys", { tenant_id, read_only: answers.has("read_only") });
    box.reveal("Key", key, aside("Its id is ", code(id), ". A program sends it as ", code("Authorization: Bearer KEY"), "."));
    done();
  });
}

function revoke({ id }, done) {
  confirmLoss("Revoke the key", h("p", null, "Key ", code(id), " stops working at once, and for good."), "Revoke", async () => {
    await send("DELETE", `/keys/${id}`);
    notify("The key is revoked.");
    await done();
  });
}
