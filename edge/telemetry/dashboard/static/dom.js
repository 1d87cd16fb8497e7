// All that a rig says reaches the page through textContent, so it stays text.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Text that is unchanged is left alone, so it can be selected, and is not read aloud again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Elements are kept while their keys are, so that a click or an open menu outlasts a refresh.
export function fill(parent, keys, create) {
  const joined = JSON.stringify(keys);
  if (parent.keys !== joined) parent.replaceChildren(...keys.map(create));
  parent.keys = joined;
  return [...parent.children];
}

// Each row is [name, value, whether that is bad].
export function tabulate(body, rows) {
  fill(body, rows, ([name, value, bad]) =>
    make("tr", {}, make("td", {}, name), make("td", { className: bad ? "bad" : "" }, value)));
}

export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === String(value);
}

export function onSubmit(id, act) {
  $(id).onsubmit = (event) => { event.preventDefault(); act(); };
}
