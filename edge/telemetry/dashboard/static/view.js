// What the page shows. It is kept in the address, so that a reload or a bookmark finds it again.

const listeners = [];

// `span` is a number of seconds up to now, unless `from` and `to` fix the time.
export const view = {};

function read() {
  const given = new URLSearchParams(location.hash.slice(1)), number = (name) => Number(given.get(name)) || null;
  Object.assign(view, { rig: given.get("rig"), zone: given.get("zone"), span: number("span"), from: number("from"), to: number("to") });
  for (const listener of listeners) listener();
}

export function look(changes) {
  const kept = Object.entries({ ...view, ...changes }).filter(([, value]) => value !== null);
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
  read();
}

export const lookAtRig = (rig) => look({ rig, zone: null, from: null, to: null });
export const onLook = (listener) => listeners.push(listener);

addEventListener("hashchange", read);
read();
