// The dialog that adds a feed: it searches any address, and offers the candidates that it finds.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { choice, dialog, field, input } from "../parts/controls.js";
import { fieldError, reasonOf } from "../parts/form-errors.js";
import { aside, banner, outside, table, time } from "../parts/layout.js";
import { pause } from "../parts/loading.js";
import { parseTags, tagField } from "./tag-field.js";
import { addTags, subscribe } from "./feed-subscribing.js";

const ARTICLES_SHOWN = 5;
const ARTICLE_COLUMNS = [
  ["Article", (article) => outside(article.url, article.title || article.url), "main"],
  ["Published", (article) => time(article.published)],
];

export function addFeed() {
  const box = dialog("Add a feed");
  const address = input("url", { required: true, placeholder: "example.org", inputmode: "url" });
  const [tenant, progress] = [h("div"), h("div", { role: "status" })];
  const labels = get("/tags", { limit: 1000 }, box.signal).catch(() => ({ items: [] }));
  labels.then(({ tenants }) => tenants?.length !== 0 && fill(tenant, tenantField(tenants ?? [])));

  async function find(answers) {
    const asked = { url: answers.get("url").trim(), tenant_id: answers.get("tenant_id")?.trim() || null };
    const say = (text) => fill(progress, banner("info", text));
    try {
      const found = await search(asked, box.signal, say);
      const isOnlyASite = found.cause === "not_a_feed" && !found.sitemaps.includes(found.url);
      const site = isOnlyASite ? await siteOptions(found, asked, box.signal, say) : { options: [] };
      choose(box, found, asked, site, labels);
    } finally {
      fill(progress);
    }
  }

  box.ask([field("Address", address, "A site, a post or a feed."), tenant, progress], "Find feeds", find, { cancellable: true });
}

function tenantField(ids) {
  const known = h("datalist", { id: "tenant-ids" }, ids.map((value) => h("option", { value })));
  return [field("Tenant", input("tenant_id", { list: known.id }), "Optional: whose feed it is."), known];
}

async function search(json, signal, say) {
  let found = await (await request("POST", "/discover", { json, signal })).json();
  while (!found.finished) {
    say("The site is slow. The workers, if they are running, go on looking.");
    await pause(2000);
    found = await get(`/discover/${found.id}`, {}, signal);
  }
  return found;
}

// The search leaves out a login that was typed. It goes back only to the server that it was typed for.
function withLogin(url, typed) {
  if (!URL.canParse(typed) || !URL.canParse(url)) return url;
  const [to, { origin, username, password }] = [new URL(url), new URL(typed)];
  return username && origin === to.origin ? Object.assign(to, { username, password }).href : url;
}

// The ways to follow a page that has no feed, and a `remark` if its own list of articles is not among them.
async function siteOptions(found, asked, signal, say) {
  const guess = { order: { url: asked.url, type: "sitemap" }, title: "Look for the site's sitemap", about: found.url };
  const others = found.sitemaps.length ? [] : [guess];
  const url = withLogin(found.url, asked.url);
  say("There is no feed. Looking for a list of articles on the page.");
  try {
    const response = await request("POST", "/discover/articles", { json: { ...asked, url }, signal });
    const { articles } = await response.json();
    if (!articles.length) return { options: others, remark: "The automatic scraper finds no list of articles on this page." };
    const about = `The automatic scraper finds ${counted(articles.length, "article")} at ${found.url}`;
    const list = { order: { url, scraper: "auto" }, title: "The articles that the page lists", about, preview: preview(articles) };
    return { options: [list, ...others] };
  } catch (error) {
    if (error.status !== 422) throw error;
    return { options: others, remark: `The automatic scraper could not try the page: ${reasonOf(error)}` };
  }
}

function preview(articles) {
  const isDated = articles.some((article) => article.published);
  const rows = (some) => table(ARTICLE_COLUMNS.slice(0, isDated ? 2 : 1), some);
  const rest = articles.slice(ARTICLES_SHOWN);
  const more = rest.length > 0 && h("details", null, h("summary", null, `${rest.length} more`), rows(rest));
  return h("div", { class: "panel" }, rows(articles.slice(0, ARTICLES_SHOWN)), more);
}

function feedOption(candidate, found, typed) {
  return {
    order: { url: candidate.discovered_from === "address" ? typed : withLogin(candidate.url, typed) },
    title: candidate.title || candidate.url,
    about: [candidate.url, candidate.type, counted(candidate.entries, "item"), candidate.topic].filter(Boolean).join(" · "),
    why: candidate.reasons.join("; "),
    best: candidate.url === found.canonical,
    feedId: candidate.feed_id,
  };
}

function radio(option, value, checked) {
  const label = [h("strong", null, option.title), aside(option.about), option.why && aside(option.why)];
  const twice = "Already subscribed, at this address or through a permanent redirect. That feed will gain the tags.";
  return [choice("radio", "option", label, { value, checked }), option.feedId && banner("warning", twice), option.preview];
}

function choose(box, found, asked, site, labels) {
  const options = [
    ...found.candidates.filter((each) => each.valid).map((each) => feedOption(each, found, asked.url)),
    ...site.options,
    ...found.sitemaps.map((url) => ({ order: { url, type: "sitemap" }, title: "The site's sitemap", about: url })),
  ];
  if (!options.length) throw fieldError("url", found.error ?? "No feed was found there.", { cause: found.cause });
  const chosen = options.find((option) => option.best) ?? options[0];
  const legend = h("legend", null, found.canonical ? "Found, the best first" : "There is no main feed. Instead:");
  const content = [
    h("fieldset", null, legend, options.map((option, value) => radio(option, value, option === chosen))),
    site.remark && aside(site.remark),
    tagField(),
    asked.tenant_id && aside("The feed is for the tenant ", h("bdi", null, asked.tenant_id), "."),
  ];

  async function follow(answers) {
    const { order, feedId } = options[answers.get("option")];
    const tags = parseTags(answers.get("tags"), (await labels).items.map((tag) => tag.name));
    if (box.signal.aborted) return;
    const id = feedId
      ? await addTags(await get(`/feeds/${feedId}`, {}, box.signal), tags)
      : await subscribe({ ...order, tags, tenant_id: asked.tenant_id }, box.signal);
    if (box.signal.aborted) return;
    box.close();
    if (id) location.hash = `#/feeds/${id}`;
  }

  box.ask(content, "Subscribe", follow, { cancellable: true });
}
