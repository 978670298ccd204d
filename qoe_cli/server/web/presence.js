// Who is at the computer. In a lab, the next person may sit down at any moment.
import { post } from "./network.js";
import { element, say, texts, words } from "./screen.js";

const KEY = `qoe ${location.pathname}`;
const PEOPLE_KEPT = 20;
const AWAY_MS = 10 * 60 * 1000;
const query = [...new URLSearchParams(location.search)];
const has = (pattern) => query.some(([key, value]) => value && pattern.test(key));
export const isFromSite = has(/^(prolific_pid|workerid)$/i), isNamed = isFromSite || has(/^participant$/i);

export const randomKey = () => crypto.getRandomValues(new Uint32Array(2)).reduce(
  (text, number) => text + number.toString(16).padStart(8, "0"), "");

// A browser may forbid storage, or have no room. The tab's history then lasts through a reload.
function recall(name) {
  try {
    return history.state?.[name] ?? localStorage.getItem(KEY + name);
  } catch {
    return null;
  }
}

function keep(name, value) {
  try {
    localStorage.setItem(KEY + name, value);
  } catch {
    history.replaceState({ ...history.state, [name]: value }, "");
  }
  return value;
}

export const browserKey = () => recall(" browser") ?? keep(" browser", randomKey());
// Those who came by the plain link, the latest first.
const remembered = () => recall("")?.split(" ").filter(Boolean) ?? [];
export const forget = (participant) => keep("", remembered().filter((each) => each !== participant).join(" "));

export function linkOf(participant) {
  return isNamed ? location.search : `?${new URLSearchParams([...query, ["participant", participant]])}`;
}

let sitting, lastAction = Date.now();
for (const action of ["pointerdown", "keydown"]) {
  addEventListener(action, () => {
    if (Date.now() - lastAction > AWAY_MS) sitting = null;
    lastAction = Date.now();
  }, { capture: true });
}

export function sitDown(participant) {
  sitting = keep(" sitting", randomKey());
  if (!isNamed) keep("", [...new Set([participant, ...remembered()])].slice(0, PEOPLE_KEPT).join(" "));
}

// Not after a long absence, or once somebody has sat down in another tab.
export const isSamePerson = () => sitting === recall(" sitting");

// The screens of those who have begun with this link, or in this browser.
export async function earlierPeople() {
  const links = isNamed ? [location.search] : remembered().map(linkOf);
  return (await Promise.all(links.map((link) => post("look", { link })))).filter((state) => state.participant);
}

export function howFar(state) {
  const time = new Date(1000 * state.begun).toLocaleString(texts.language, { dateStyle: "medium", timeStyle: "short" });
  return words("how_far", { ...state, time });
}

// It resolves with one of these screens, or with nothing for somebody else.
export function whoIsThere(states) {
  return new Promise((resolve) => {
    const rows = states.map((state) => {
      const button = element("button", { type: "button", onclick: () => resolve(state) }, words("continue"));
      return element("div", { className: "earlier" }, element("p", {}, howFar(state)), button);
    });
    say(words("welcome_back"), [words("who_is_there"), ...rows], "somebody_else").then(() => resolve(null));
  });
}
