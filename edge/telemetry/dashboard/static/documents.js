// Follow something that the rig keeps, and ask for it again whenever its stamp changes.

import { get } from "./api.js";
import { view } from "./view.js";

const RETRY_MS = 3000;

export function follower(path) {
  let held = {};

  async function ask(asking, stamp) {
    asking.stamp = stamp;
    try {
      const value = await get(path, { rig: asking.rig });
      if (asking.stamp === stamp) Object.assign(asking, { value, problem: null });
    } catch (error) {
      asking.problem = error.message;
      setTimeout(() => { asking.stamp = null; }, RETRY_MS);
    }
  }

  // The last `value` of the rig that is shown, and any `problem` with a newer one.
  return (stamp, live) => {
    if (held.rig !== view.rig) held = { rig: view.rig };
    if (live && stamp && held.stamp !== stamp) ask(held, stamp);
    return held;
  };
}
