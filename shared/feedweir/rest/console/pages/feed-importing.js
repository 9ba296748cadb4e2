import { request } from "../api.js";
import { counted, number } from "../format.js";
import { dialog, field, input } from "../parts/controls.js";
import { aside, banner, code, table } from "../parts/layout.js";

const HINT = ["OPML, CSV, JSON or a list of addresses. For over 1,000 rows, use ", code("feedweir import"), "."];
const FAILED = [["What failed", (row) => [row.title || row.url, aside([row.title && row.url, row.error].filter(Boolean).join(" · "))], "main"]];

// A request that runs out of time gives a cursor. The next one answers again for the rows that were left.
async function importAll(body, tag, stop) {
  let [rows, cursor] = [[], null];
  do {
    const page = await (await request("POST", "/opml", { body, query: { tag, cursor } })).json();
    rows = [...rows.slice(0, rows.length - page.items.length), ...page.items];
    cursor = page.next_cursor;
  } while (cursor && !stop.aborted);
  return { rows, isWhole: !cursor };
}

export function importFeeds(changed) {
  const box = dialog("Import feeds");
  const content = [
    field("File", input("file", { type: "file", required: true, "data-field": "body rows" }), HINT),
    field("Tag", input("tag", { "data-field": "tags" }), "Optional: added to every feed."),
  ];
  box.ask(content, "Import", async (answers, stop) => {
    const { rows, isWhole } = await importAll(answers.get("file"), answers.get("tag").trim(), stop);
    const having = (...statuses) => rows.filter((row) => statuses.includes(row.status));
    const [added, known, failed] = [having("added"), having("exists", "updated"), having("error")];
    const done = `${counted(added.length, "feed")} added, ${number(known.length)} there already`;
    const summary = isWhole ? `${done}, ${number(failed.length)} failed.` : `Stopped with ${done}. Import the file again for the rest.`;
    const warnings = rows.flatMap((row) => row.warnings ?? []);
    box.tell([
      banner(failed.length ? "warning" : "good", summary),
      warnings.map((warning) => aside(`Warning: ${warning}.`)),
      isWhole && failed.length > 0 && table(FAILED, failed),
    ]);
    changed();
  });
}
