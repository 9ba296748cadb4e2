// A form's error, in the form's words and beside the field that it blames.

import { h } from "../dom.js";
import { words } from "../format.js";
import { banner } from "./layout.js";

// These name the request as a whole, so they tell nothing where no field stands for them.
const UNSAID = ["body", "url", "feed"];

// An error that blames the control with this name, as the API's errors do.
export const fieldError = (field, message) => Object.assign(new Error(message), { field });

// A control answers to its name, and to the API's names that its `data-field` lists.
function controlFor(form, field) {
  const names = (control) => [control.name, ...(control.dataset.field?.split(" ") ?? [])];
  return [...form.elements].find((control) => field.split(".").some((part) => names(control).includes(part)));
}

function labelOf(control) {
  const title = control?.closest(".field, fieldset")?.querySelector("legend, label > span");
  return (title ?? control?.closest("label"))?.textContent;
}

function inFormWords(form, { message, field }, control) {
  const reason = field && message.startsWith(`${field}: `) ? message.slice(field.length + 2) : message;
  const text = reason.replace(/(?<=^|[ (])[a-z]+(_[a-z]+)+(?=$|[ ),;:])/g, (name) => labelOf(controlFor(form, name)) ?? name);
  const subject = labelOf(control) ?? (reason !== message && !UNSAID.includes(field) && words(field));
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
