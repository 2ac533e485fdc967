// The token travels in a header and never in a cookie, so no other site's request can carry it.
export const TOKEN = "rumorwatch-token";
const TIMEOUT_MS = 6000;
const SLOW_TIMEOUT_MS = 70_000;
const NO_ANSWER = "The console is not answering";

// It fails with a sentence for people, and a `status` if the console itself answered.
async function request(path, timeout, options = {}, read = (answer) => answer.json()) {
  const token = localStorage.getItem(TOKEN);
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  let answer, reason;
  try {
    answer = await fetch(`api/${path}`, { ...options, headers, signal: AbortSignal.timeout(timeout) });
    if (answer.ok) return answer.status === 204 ? null : await read(answer);
    reason = await answer.text();
  } catch {
    throw Error(NO_ANSWER);
  }
  if (!answer.headers.get("Content-Type")?.startsWith("text/plain")) throw Error(NO_ANSWER); // A proxy's page.
  throw Object.assign(Error(reason || NO_ANSWER), { status: answer.status });
}

const json = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

export const get = (path, query) => request(`${path}?${new URLSearchParams(query)}`, TIMEOUT_MS);

export const ask = (path, body) => request(path, TIMEOUT_MS, json(body));

// For a request that changes something, and may have to wait for Kafka.
export const send = (path, body = {}) => request(path, SLOW_TIMEOUT_MS, json(body));

export const download = (path, query) =>
  request(`${path}?${new URLSearchParams(query)}`, SLOW_TIMEOUT_MS, {}, (answer) => answer.blob());
