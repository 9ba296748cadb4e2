// A table whose rows are replaced only when they change, so that a refresh disturbs neither focus nor selection.

import { focusables } from "../dom.js";
import { table, tableRow } from "./layout.js";

const identity = (item) => item.id ?? item.cursor ?? item.url ?? item.domain ?? item.name ?? JSON.stringify(item);
const isSelected = (row) => !getSelection().isCollapsed && getSelection().containsNode(row, true);

// A row can change while its item does not, as when a feed becomes late. Its clocks tick by themselves.
const version = (item, row) => JSON.stringify(item) + row.outerHTML.replace(/<time.*?<\/time>/g, "");

export function steadyTable(columns) {
  const element = table(columns, []);
  const [body] = element.tBodies;
  let drawn = new Map();

  function redrawn(item) {
    const [old, row] = [drawn.get(identity(item)), tableRow(columns, item)];
    const fresh = { row, version: version(item, row) };
    return old && (old.version === fresh.version || isSelected(old.row)) ? old : fresh;
  }

  function arrange(rows) {
    const kept = new Set(rows);
    for (const row of [...body.rows]) if (!kept.has(row)) row.remove();
    let next = body.firstChild;
    for (const row of rows) {
      if (row === next) next = row.nextSibling;
      else body.insertBefore(row, next);
    }
  }

  // The focus follows its item. If it kept its position, Enter might remove the item that has moved there.
  function update(items) {
    const [focusedId, focused] = [...drawn].find(([, { row }]) => row.contains(document.activeElement)) ?? [];
    const place = focused && focusables(focused.row).indexOf(document.activeElement);
    drawn = new Map(items.map((item) => [identity(item), redrawn(item)]));
    arrange([...drawn.values()].map(({ row }) => row));
    if (drawn.has(focusedId)) focusables(drawn.get(focusedId).row)[place]?.focus({ preventScroll: true });
  }

  return Object.assign(element, { update });
}
