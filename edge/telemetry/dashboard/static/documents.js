// Follow something that the rig keeps, and ask for it again whenever its stamp changes.

import { get } from "./api.js";
import { view } from "./view.js";

const RETRY_MS = 3000;

export function follower(path) {
  let held = {};

  async function ask(asking, stamp) {
    asking.stamp = stamp;
    try {
      // A rig answers its queries in turn, so the last answer is the newest.
      Object.assign(asking, { value: await get(path, { rig: asking.rig }), problem: null });
    } catch (error) {
      asking.problem = error.message;
      setTimeout(() => { asking.stamp = null; }, RETRY_MS);
    }
  }

  return {
    // The last `value` of the rig that is shown, and any `problem` with a newer one.
    follow(stamp, live) {
      if (held.rig !== view.rig) held = { rig: view.rig };
      if (live && stamp && held.stamp !== stamp) ask(held, stamp);
      return held;
    },
    // For a change that no snapshot has told of yet.
    renew: () => ask(held, held.stamp),
  };
}
