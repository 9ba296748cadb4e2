// Subscribing, which can be called off while the site is being checked.

import { request, send } from "../api.js";
import { counted } from "../format.js";
import { notify } from "../parts/controls.js";

// Gives the feed's id, unless the site is so slow that the workers have to finish, or `cancelled` is aborted.
export async function subscribe(order, cancelled) {
  const answered = new AbortController();
  const stay = (event) => event.preventDefault(); // Only this page can take back what it has sent.
  cancelled?.addEventListener("abort", () => addEventListener("beforeunload", stay, { signal: answered.signal }));
  try {
    const response = await request("POST", "/feeds", { json: order });
    const answer = await response.json();
    if (cancelled?.aborted) return await takeBack(response.status, answer);
    if (response.status === 200) return await addTags(answer, order.tags);
    notify(response.status === 201 ? "Subscribed." : "The site is slow. The workers will subscribe.");
    return response.status === 201 ? answer.id : null;
  } finally {
    answered.abort();
  }
}

// The API leaves a feed that is there already as it was.
export async function addTags(feed, tags = []) {
  const missing = tags.filter((tag) => !feed.tags.includes(tag));
  if (missing.length) await send("PATCH", `/feeds/${feed.id}`, { add_tags: missing });
  notify(`Already subscribed as ${feed.title || feed.url}.${missing.length ? ` It gained ${counted(missing.length, "tag")}.` : ""}`);
  return feed.id;
}

async function takeBack(status, answer) {
  try {
    if (status === 201) await send("DELETE", `/feeds/${answer.id}`, null, { purge: true });
    const search = status === 202 && (await send("DELETE", `/discover/${answer.id}`));
    if (search?.feed_id) notify(`It was too late to cancel: ${answer.url} is subscribed.`, "bad");
    else notify("Cancelled. Nothing was added.");
  } catch (error) {
    notify(`Could not cancel, so ${answer.url} may be subscribed. ${error.message}`, "bad");
  }
  return null;
}
