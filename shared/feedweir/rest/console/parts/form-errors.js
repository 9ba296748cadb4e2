// A form's error, in the form's words and beside the field that it blames.

import { h } from "../dom.js";
import { QUOTA_LABELS, words } from "../format.js";
import { banner } from "./layout.js";

// These name the request as a whole, so they tell nothing where no field stands for them.
const UNSAID = ["body", "url", "feed"];
// The API's own advice is to use options of the command line.
const NEEDS_LOGIN = 'the site asks for a login. Put it in the address, as in https://user:password@example.org/feed, or give a token to "feedweir add"';
// A field as the API or the command line names it: `tenant_id`, `--tenant`. A command in quotes is matched whole, to be left alone.
const FOREIGN_NAME = /"feedweir [^"]*"|(?<=^|[ (])(?:[a-z]+(?:_[a-z]+)+|--[a-z]+)(?=$|[ ),;:])/g;

// An error that blames the control with this name, as the API's errors do.
export const fieldError = (field, message, problem) => Object.assign(new Error(message), { field, problem });

// An error's message, without the name of the field that the API puts before it.
export function reasonOf({ message, field, problem }) {
  if (problem?.cause === "unauthorised") return NEEDS_LOGIN;
  return field && message.startsWith(`${field}: `) ? message.slice(field.length + 2) : message;
}

// A control answers to its name, and to the API's names that its `data-field` lists.
function controlFor(form, field) {
  const names = (control) => [control.name, ...(control.dataset.field?.split(" ") ?? [])];
  return [...form.elements].find((control) => field.split(".").some((part) => names(control).includes(part)));
}

function labelOf(control) {
  const title = control?.closest(".field, fieldset")?.querySelector("legend, label > span");
  return (title ?? control?.closest("label"))?.textContent;
}

function inFormWords(form, error, control) {
  const ownName = (name) => labelOf(controlFor(form, name.replace(/^--/, ""))) ?? QUOTA_LABELS[name] ?? name;
  const text = reasonOf(error).replace(FOREIGN_NAME, ownName);
  const isNamed = error.problem?.field && !UNSAID.includes(error.field);
  const subject = labelOf(control) ?? (isNamed && words(error.field));
  return subject ? `${subject}: ${text}` : text;
}

export function clearError(form) {
  form.querySelector("#form-error")?.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}

export function showError(form, error) {
  const control = error.field ? controlFor(form, error.field) : null;
  const message = h("div", { id: "form-error" }, banner("bad", inFormWords(form, error, control)));
  const place = control?.closest(".field, fieldset");
  if (place) place.append(message);
  else form.lastElementChild.before(message);
  if (control) {
    control.closest("details")?.setAttribute("open", "");
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-describedby", message.id);
    control.focus();
  }
  message.scrollIntoView({ block: "nearest" });
}
