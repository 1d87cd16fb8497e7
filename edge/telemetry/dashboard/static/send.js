// Send a command, and say what became of it. One press is one action.

import { post } from "./api.js";
import { $, write } from "./dom.js";
import { look, view } from "./view.js";

// A double click's second half comes within this, and would meet buttons that mean something new.
const SETTLE_MS = 600;

// How the rig stands, and how it stood at the last refusal, which is shown until that changes.
let standing, refusedAt, sent = 0, unsettled = 0;

export function say(text, className = "bad") {
  write($("answer"), text);
  $("answer").className = className;
  refusedAt = className === "bad" && text ? standing : null;
  if (refusedAt) $("answer").scrollIntoView({ block: "nearest" });
}

const sentence = ({ message }) => message.replace(/([^.?])$/, "$1.");
export const refuse = (error) => say(`Nothing was sent. ${sentence(error)}`);

export function noteStanding(newStanding, live) {
  standing = `${live} ${newStanding}`;
  if (refusedAt && !live) refusedAt = standing; // so that the rig's return is a change
  if (refusedAt && refusedAt !== standing) say("");
}

// An answer that is still to come is about something no longer shown.
export function forgetAnswers() {
  sent += 1;
  say("");
}

function settle(change) {
  unsettled += change;
  for (const button of document.querySelectorAll(".commands button:not(.repeatable)")) button.ariaDisabled = unsettled > 0;
}

// No other press counts until this work is done, and a moment more.
export function settling(work) {
  settle(+1);
  return work.finally(() => setTimeout(settle, SETTLE_MS, -1));
}

// Whether it was accepted, with nothing else sent meanwhile. `done` is said if it was.
export async function send(path, query, body, { done = "", unconfirmed = "" } = {}) {
  const turn = ++sent;
  say("Waiting for the rig…", "hint");
  const { accepted, reason } = await settling(post(path, query, body)).catch((error) => ({ reason: `${error.message} ${unconfirmed}` }));
  if (turn === sent) say(accepted ? done : reason, accepted ? "" : "bad");
  look({}); // at once, to see what became of it
  return turn === sent && accepted;
}

export function command(body, done) {
  const off = body.mode === "off" || body.zone_mode === "off";
  const unconfirmed = off ? "It may still be on. If it matters, cut its power." : "";
  return send("api/command", { rig: view.rig }, body, { done, unconfirmed });
}

document.addEventListener("click", (event) => {
  if (event.target.closest("button")?.ariaDisabled !== "true") return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
