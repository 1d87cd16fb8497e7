// The dashboard's server. Whatever fails is thrown as an Error with words for the user.

export const url = (path, query) => `${path}?${new URLSearchParams(query)}`;
export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

async function call(path, query, options) {
  const unreachable = () => { throw new Error("The dashboard does not answer."); };
  const response = await fetch(url(path, query), options).catch(unreachable);
  if (response.ok) return response.json().catch(unreachable);
  throw new Error(response.status === 409 ? await response.text() : `The dashboard refused (${response.statusText}).`);
}

export const get = (path, query, signal) => call(path, query, { signal });

export const post = (path, query, body = {}) => call(path, query, {
  method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body),
  signal: AbortSignal.timeout(10_000),
});
