// Buttons, fields and dialogs. Each shows its own failure.

import { fill, h } from "../dom.js";
import { clearError, showError } from "./form-errors.js";
import { aside, banner } from "./layout.js";

const TOO_LATE = "This has been sent, so it is too late to cancel. The answer will appear when it comes.";

export function notify(text, tone = "") {
  const notice = h("div", { class: `notice ${tone}`, onclick: () => notice.remove() }, text);
  document.querySelector("#notices").append(notice);
  setTimeout(() => notice.remove(), tone === "bad" ? 15_000 : 4000);
}

export function clearNotices() {
  fill(document.querySelector("#notices"));
}

// Does a control's work, and marks it busy meanwhile. Disabling it would drop the focus.
async function busily(control, work, failed) {
  if (control.ariaBusy) return;
  clearNotices(); // The work may make them untrue.
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") failed(error);
  } finally {
    control.ariaBusy = null;
  }
}

export function button(label, work, kind) {
  // A double click's second half may land on the row that has moved up.
  const onclick = (event) => event.detail < 2 && busily(control, work, (error) => notify(error.message, "bad"));
  const control = h("button", { type: "button", class: kind, onclick }, label);
  return control;
}

export function field(label, control, hint) {
  return h("div", { class: "field" }, h("label", null, h("span", null, label), control), hint && aside(hint));
}

export const input = (name, attributes) => h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });

export function select(name, options, chosen) {
  return h("select", { name }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

export function choice(type, name, label, attributes) {
  return h("label", { class: "choice" }, h("input", { type, name, ...attributes }), h("span", null, label));
}

// `danger` marks a change that cannot be undone.
export function form(content, label, submit, { danger = false, otherButtons = [] } = {}) {
  const go = h("button", { class: danger ? "danger" : "primary" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    clearError(element);
    busily(go, () => submit(new FormData(element)), (error) => showError(element, error));
  };
  const element = h("form", { class: "stack", onsubmit }, content, h("div", { class: "actions" }, otherButtons, go));
  return element;
}

// A modal dialog. `ask`, `tell` and `reveal` each replace what it holds, so that it can lead through several steps.
// It is held open while a change is on its way, which nothing can call back, and while it shows a secret.
export function dialog(title, kind) {
  const closed = new AbortController();
  const element = h("dialog", { class: kind, "aria-label": title, oncancel: dismiss, onkeydown, onclose });
  const note = h("div", { "aria-live": "polite" });
  let hold = null;

  function close() {
    if (hold?.stop?.signal.aborted) notify(`${title}: it was too late to cancel, so this has been done.`, "bad");
    hold = null;
    element.close();
  }

  // Cancel, Escape and a change of page all come here.
  function dismiss(event) {
    event?.preventDefault();
    if (!hold) return close();
    hold.stop?.abort();
    fill(note, banner("warning", hold.reason)).scrollIntoView({ block: "nearest" });
  }

  function onkeydown(event) {
    if (event.key === "Escape" && hold) dismiss(event);
  }

  function onclose() {
    if (hold) return element.showModal(); // A browser lets a page refuse only one "cancel" in a row.
    closed.abort();
    element.remove();
  }

  function show(content) {
    if (closed.signal.aborted) return;
    fill(element, h("h2", null, title), content);
    if (!element.open) document.body.appendChild(element).showModal();
    element.querySelector(":checked:enabled:not(option)[type=radio], input:enabled, select, textarea, button").focus();
  }

  // A step that changes nothing is `cancellable`. Any other gets a signal, by which a long job may stop early.
  function ask(content, label, submit, { cancellable = false, danger = false } = {}) {
    async function held(answers) {
      const sending = { reason: TOO_LATE, stop: new AbortController() };
      hold = sending;
      try {
        await submit(answers, sending.stop.signal);
      } finally {
        if (hold === sending) hold = null;
        fill(note);
      }
    }
    show(form([content, fill(note)], label, cancellable ? submit : held, { danger, otherButtons: [button("Cancel", dismiss)] }));
  }

  function tell(content, ...buttons) {
    show(h("div", { class: "stack" }, content, fill(note), h("div", { class: "actions" }, buttons, button("Close", close))));
  }

  function reveal(label, secret, ...more) {
    const control = input("secret", { value: secret, readonly: true, onfocus: () => control.select() });
    const copy = () => navigator.clipboard.writeText(secret).then(() => (copier.textContent = "Copied"));
    const copier = navigator.clipboard && button("Copy", copy);
    hold = { reason: "Press Close when you have copied it." };
    tell([field(label, control, "Copy it now: it is not shown again."), more], copier);
  }

  addEventListener("beforeunload", (event) => hold && event.preventDefault(), { signal: closed.signal });
  return { ask, tell, reveal, close, signal: closed.signal };
}

// A dialog of one step.
export function ask(title, content, label, submit, options) {
  const box = dialog(title);
  const submitAndClose = async (answers) => {
    await submit(answers);
    box.close();
  };
  box.ask(content, label, submitAndClose, options);
}

// A dialog of one step, for a change that cannot be undone.
export const confirmLoss = (title, content, label, submit) => ask(title, content, label, submit, { danger: true });

// A bar of filters. Its values go into the address, so that Back and a reload keep them.
export function filters(fields, changed) {
  let timer;
  const values = () => Object.fromEntries([...new FormData(bar)].map(([name, value]) => [name, value.trim()]));

  function apply() {
    if (!bar.isConnected) return;
    const query = new URLSearchParams(Object.entries(values()).filter(([, value]) => value));
    history.replaceState(null, "", location.hash.split("?")[0].padEnd(2, "#/") + (query.size ? `?${query}` : ""));
    changed(values());
  }

  function soon(event) {
    event.preventDefault();
    clearTimeout(timer);
    timer = setTimeout(apply, event.target.matches("input") ? 250 : 0);
  }

  const bar = h("form", { class: "filters", role: "search", oninput: soon, onsubmit: soon }, fields);
  queueMicrotask(() => changed(values()));
  return bar;
}
