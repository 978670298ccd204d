// One trial: show it once its stimuli are there, and time the answer.
import { layOut } from "./layout.js";
import { showNotice } from "./network.js";
import { UNSEEN_MS, element, pause, screen, words } from "./screen.js";
import { cell, fetched, player } from "./stimuli.js";

const SLOW_MS = 1500;

// The next trial's files follow this one's, so that they do not hold it up.
export async function preload(state) {
  const own = [...state.above, ...state.options.flat()].map((each) => each.address).filter(Boolean);
  for (const addresses of [own, state.upcoming]) await Promise.allSettled(addresses.map((address) => fetched(state, address)));
}

function optionButtons(state, shown) {
  const contents = state.points ? Array.from({ length: state.points }, (_, point) => [`${point + 1}`]) : shown;
  return contents.map((content, place) => {
    const button = element("button", { type: "button", disabled: true }, ...content), number = place + 1;
    button.dataset.option = place;
    if (contents.length <= 9) button.ariaKeyShortcuts = number;
    if (shown.length && contents.length <= 9) button.dataset.key = number;
    if (state.options[place]?.[0].address) button.ariaLabel = words("option", { number });
    return button;
  });
}

// It resolves with the answer, or with nothing if the participant asks to withdraw.
export function runTrial(state, gap) {
  const ending = new AbortController(), slow = setTimeout(showNotice, SLOW_MS, "loading");
  const stopWaiting = () => {
    clearTimeout(slow);
    showNotice(null);
  };
  return new Promise((resolve, reject) => {
    const cells = (stimuli) => Promise.all(stimuli.map((each) => cell(state, each, reject)));
    Promise.all([cells(state.above), Promise.all(state.options.map(cells)), gap]).then(([tops, shown]) => {
      stopWaiting();
      show(state, tops, shown, resolve, ending.signal);
    }).catch(reject);
  }).finally(() => {
    stopWaiting();
    ending.abort();
    screen.replaceChildren();
  });
}

function show(state, tops, shown, resolve, signal) {
  const buttons = optionButtons(state, shown);
  const above = element("div", { className: "above" }, ...tops.map((each) => element("div", {}, each)));
  const options = element("div", { className: "options" }, ...(state.points ? [] : buttons));
  const board = element("div", { className: "board" }, ...[above, options].filter((part) => part.children.length));
  const ends = element("div", {}, ...["least_alike", "most_alike"].map((end) => element("span", { dir: "auto" }, words(end))));
  const scale = state.points && element("div", { className: "scale" }, element("div", {}, ...buttons), ends);
  const replay = board.querySelector("audio, video") && element("button", { type: "button" }, words("play"));
  const { done, total } = state.practice || state;
  const count = words(state.practice ? "practice_count" : "trial_count", { number: done + 1, total });
  const header = element("header", {}, count, element("progress", { value: done, max: total }), replay);
  const prompt = element("p", { className: "prompt", dir: "auto" }, state.prompt);
  const withdraw = element("button", { type: "button", className: "withdraw", onclick: () => resolve(null) }, words("withdraw"));
  screen.replaceChildren(element("div", { className: "trial" }, header, prompt, board, scale, withdraw));

  const fit = () => layOut(board, above, options, shown[0]?.length ?? 1);
  fit();
  addEventListener("resize", fit, { signal });
  let started = performance.now();
  const enable = () => buttons.forEach((button) => (button.disabled = false));
  if (replay) {
    board.addEventListener("playing", () => (started = performance.now()), { capture: true, once: true });
    replay.dataset.key = replay.ariaKeyShortcuts = "R";
    replay.onclick = player(board, state.pause, () => {
      replay.textContent = words("play_again");
      enable();
    }, signal);
    replay.onclick();
  } else {
    pause(UNSEEN_MS).then(enable);
  }

  const picks = new Set();
  const pick = (number) => {
    if (!buttons[number] || buttons[number].disabled) return;
    if (!picks.delete(number)) picks.add(number);
    buttons[number].setAttribute("aria-pressed", picks.has(number));
    if (picks.size === state.picks) resolve({ picks: [...picks], seconds: (performance.now() - started) / 1000 });
  };
  buttons.forEach((button, number) => (button.onclick = (event) => event.detail <= 1 && pick(number)));
  const arrows = buttons.length === 2 ? { ArrowLeft: 0, ArrowUp: 0, ArrowRight: 1, ArrowDown: 1 } : {};
  addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.toLowerCase() === "r") replay?.onclick();
    pick(arrows[event.key] ?? (/^[1-9]$/.test(event.key) ? event.key - 1 : -1));
  }, { signal });
}
