// Requests that are tried again until they succeed, and the stimuli that have been loaded.
import { pause, words } from "./screen.js";

const notice = document.getElementById("notice");
// A request from which nothing has come for this long is made again.
const PATIENCE_MS = 8000;
const LOADED_KEPT = 100;
const loaded = new Map();

// With `isUnknown`, the server has never heard of this participant, or has erased them.
const refusal = (status, message) => Object.assign(new Error(message), { isUnknown: status === 404 });

export function showNotice(key) {
  notice.dataset.key = key;
  notice.textContent = key ? words(key) : "";
  notice.hidden = !key;
}

async function attempt(address, options) {
  const request = new AbortController(), pieces = [];
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => request.abort(), PATIENCE_MS);
  };
  try {
    wait();
    const response = await fetch(address, { ...options, signal: request.signal }), reader = response.body.getReader();
    for (let piece; !(piece = await reader.read()).done; wait()) pieces.push(piece.value);
    return { status: response.status, content: new Blob(pieces, { type: response.headers.get("Content-Type") ?? "" }) };
  } catch {
    return { status: 0 };
  } finally {
    clearTimeout(timer);
  }
}

const longer = (wait) => Math.min(2 * wait, 2000);

// The server stores a repeated answer once.
export async function post(action, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (let wait = 250; ; wait = longer(wait)) {
    const { status, content } = await attempt(`api/${action}`, options);
    // A proxy or a hotel's network may reply in the server's place, though not in JSON.
    const reply = await content?.text().then(JSON.parse).catch(() => undefined);
    if (reply !== undefined && status < 500 && ![408, 429].includes(status)) {
      if (notice.dataset.key === "unreachable") showNotice(null);
      if (status !== 200) throw refusal(status, reply.error);
      return reply;
    }
    showNotice("unreachable");
    await pause(wait);
  }
}

async function load(address, whenStalled) {
  const began = performance.now();
  for (let wait = 250, isTold = false; ; wait = longer(wait)) {
    const { status, content } = await attempt(address);
    // The study has been started again with other files.
    if (status === 404 && content.type.includes("json")) {
      loaded.delete(address);
      throw new Error(words("changed"));
    }
    if (status === 200 && !content.type.startsWith("text")) return URL.createObjectURL(content);
    if (!isTold && (isTold = performance.now() - began >= PATIENCE_MS)) whenStalled();
    await pause(wait);
  }
}

export function source(address, whenStalled) {
  const found = loaded.get(address) ?? load(address, whenStalled);
  loaded.delete(address);
  loaded.set(address, found);
  if (loaded.size > LOADED_KEPT) {
    const [[oldest, url]] = loaded;
    loaded.delete(oldest);
    url.then(URL.revokeObjectURL);
  }
  return found;
}
