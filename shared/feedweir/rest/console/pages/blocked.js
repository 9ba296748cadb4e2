import { send } from "../api.js";
import { ask, button, field, input, notify } from "../parts/controls.js";
import { aside, code, empty, heading, panel, time } from "../parts/layout.js";
import { listing } from "../parts/loading.js";

const HINT = [code("example.org"), " takes in its subdomains, ", code("=example.org"), " does not, and ", code("*"), " matches anything."];

export function blocked({ signal }) {
  async function unblock({ domain }) {
    await send("DELETE", `/blocked-domains/${encodeURIComponent(domain)}`);
    notify(`${domain} is no longer blocked.`);
    await list.show();
  }

  function block() {
    const content = [field("Domain", input("domain", { required: true }), HINT), field("Reason", input("reason"), "Optional. A domain that is blocked already keeps its reason unless you give another.")];
    ask("Block a domain", content, "Block", async (answers) => {
      const made = await send("POST", "/blocked-domains", { domain: answers.get("domain"), reason: answers.get("reason") });
      notify(`${made.domain} is blocked${made.reason ? ` (${made.reason})` : ""}.`);
      await list.show();
    });
  }

  const columns = [
    ["Domain", (each) => [each.domain, aside(each.reason)], "main"],
    ["Blocked", (each) => time(each.added_at)],
    ["Action", (each) => button("Unblock", () => unblock(each), "small"), "number"],
  ];
  const none = () => empty("Nothing is blocked.", "Block a domain when its publisher asks you to stop.");
  const list = listing(signal, "/blocked-domains", columns, none);
  list.show();
  const about = "No request goes to these. Workers take up a change within a minute.";
  return [heading("Blocked domains", about, button("Block a domain", block, "primary")), panel(null, list)];
}
