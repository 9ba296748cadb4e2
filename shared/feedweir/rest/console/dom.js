// The only way that the console makes elements. A string always becomes text, never markup.

export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value); // the CSP forbids a style attribute
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const focusables = (element) => [...element.querySelectorAll("a, button, input, select, summary, [tabindex]")];

// A refresh must not cost a keyboard user their place, nor fold what was unfolded.
export function refill(element, ...children) {
  const place = focusables(element).indexOf(document.activeElement);
  const unfolded = [...element.querySelectorAll("details")].map((details) => details.open);
  fill(element, children);
  element.querySelectorAll("details").forEach((details, at) => (details.open = unfolded[at] ?? details.open));
  focusables(element)[place]?.focus({ preventScroll: true });
}

export function download(blob, name) {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
