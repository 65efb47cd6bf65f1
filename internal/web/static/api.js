// Unanswered is a fault of the daemon or the network, and not of the page.
export class Unanswered extends Error {}

// ask fetches one of the daemon's JSON answers.
export async function ask(path, parameters) {
  // Built from parts, since fetch refuses an address that was opened with a password in it.
  const url = new URL(location.origin + location.pathname.replace(/[^/]*$/, "") + path);
  url.search = new URLSearchParams(parameters);
  let response, body;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
    body = await response.json();
  } catch {
    throw new Unanswered(response?.status >= 400 ? `The daemon answered ${response.status}.` : "The daemon is not answering.");
  }
  if (!response.ok) throw new Unanswered(`${body.error.description}.`);
  return body;
}
