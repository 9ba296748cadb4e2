// The REST API, with the token that "feedweir serve" printed.

const TOKEN = "feedweir-token";
let refused = () => {};

export const hasToken = () => localStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => localStorage.setItem(TOKEN, token);
export const forgetToken = () => localStorage.removeItem(TOKEN);
export const onRefusal = (listener) => (refused = listener);

export const tokenInLink = (link) => new URLSearchParams(link.split("#")[1]).get("token");

// A fragment is never sent to a server. It is taken out of the address so that it is not copied with a link.
export function takeTokenFromAddress() {
  const token = tokenInLink(location.href);
  if (!token) return;
  keepToken(token);
  history.replaceState(null, "", "#/");
}

export async function request(method, path, { query = {}, json, body, signal, token } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const headers = {
    Authorization: `Bearer ${token ?? localStorage.getItem(TOKEN)}`,
    "Content-Type": json ? "application/json" : "application/octet-stream",
  };
  const options = { method, headers, signal, body: json ? JSON.stringify(json) : body, redirect: "manual" };
  const response = await fetch(search.size ? `${path}?${search}` : path, options).catch((error) => {
    const doubt = method === "GET" ? "" : ", so this may or may not have been done";
    throw signal?.aborted ? error : new Error(`No answer${doubt}. Is "feedweir serve" still running?`);
  });
  if (response.ok || response.type === "opaqueredirect") return response;
  if (response.status === 401 && !token) {
    forgetToken();
    refused();
  }
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.detail ?? `HTTP ${response.status}`), { status: response.status, field: problem.field, problem });
}

export const get = async (path, query, signal) => (await request("GET", path, { query, signal })).json();
export const send = async (method, path, json, query) => (await request(method, path, { json, query })).json();

// For a request's `catch`: a 404 gives null, and any other error goes on.
export const unlessMissing = (error) => (error.status === 404 ? null : Promise.reject(error));

// Every item of one of the API's lists, however many pages it has.
export async function getAll(path, query, signal) {
  let [items, cursor] = [[], null];
  do {
    const page = await get(path, { ...query, limit: 1000, cursor }, signal);
    [items, cursor] = [items.concat(page.items), page.next_cursor];
  } while (cursor);
  return items;
}
