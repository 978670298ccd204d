// From consent to the completion code. The server keeps the state, and each stage here leads to the next screen.
import { consentText, questionnaireField } from "./forms.js";
import { post, showNotice } from "./network.js";
import { browserKey, earlierPeople, forget, howFar, isFromSite, isNamed, isSamePerson, linkOf, randomKey, sitDown, whoIsThere } from "./presence.js";
import { element, pause, prose, returnUrl, say, screen, words } from "./screen.js";
import { preload, runTrial } from "./trial.js";

const BETWEEN_TRIALS_MS = 300;
const MTURK_HOSTS = ["https://www.mturk.com", "https://workersandbox.mturk.com"];
const query = new URLSearchParams(location.search);
let gap; // It ends when the next trial may be shown.

async function arrive() {
  const earlier = await earlierPeople(), state = earlier.length && (await whoIsThere(earlier));
  screen.replaceChildren();
  if (state) return state.stage === "consent" ? state : join(state.participant, true);
  return earlier.length && isNamed ? { stage: "own_link" } : newcomer();
}

const newcomer = () => post("look", { link: location.search });

// The page makes an unnamed visitor's id, so that a request which is sent twice enrols one person.
async function join(participant = `p${randomKey()}`, back = false) {
  sitDown(participant);
  return post("join", { link: linkOf(participant), browser: browserKey(), back });
}

// Whatever may have been given by somebody else is dropped, and asked again.
function send(action, state, content) {
  return isSamePerson() ? post(action, { participant: state.participant, ...content }) : arrive();
}

function howToAnswer(state) {
  const count = state.points || state.options.length, { kind } = [...state.above, ...state.options.flat()][0];
  return [
    kind === "audio" && words("how_with_sounds"),
    kind === "video" && words("how_with_videos"),
    words(count > 9 ? "how_with_tab" : count === 2 ? "how_with_arrows" : "how_with_digits", { count }),
    state.practice && words("practice_first"),
  ];
}

// The screen of text that comes before this trial, if there is one.
function beforeTrial(state, last) {
  if (state.instructions !== null && last?.stage !== "question") {
    return say(words("instructions"), [prose(state.instructions), state.prompt, ...howToAnswer(state)], "start", "withdraw");
  }
  if (last?.practice && !state.practice) return say(words("practice_over"), [words("trials_ahead", state)], "continue", "withdraw");
  if (state.break && last?.stage === "question") return say(words("break"), [words("break_text", state)], "continue", "withdraw");
}

// MTurk takes a HIT as a form from its frame, with at least one field beside the assignment.
function submitToMturk(state) {
  const fields = { assignmentId: state.assignment, code: state.code ?? "done" };
  const inputs = Object.entries(fields).map(([name, value]) => element("input", { type: "hidden", name, value }));
  const form = element("form", { method: "POST", action: `${mturkHost()}/mturk/externalSubmit` }, ...inputs);
  document.body.append(form);
  form.submit();
}

const mturkHost = () => MTURK_HOSTS.find((host) => host === query.get("turkSubmitTo")?.replace(/\/$/, ""));
const link = (href, key) => href && element("a", { href, className: "button" }, words(key));

async function leave(title, ...paragraphs) {
  const nextStep = link(returnUrl, "return") || words(isFromSite ? "return_on_site" : "close");
  await say(words(title), [...paragraphs, nextStep], !isNamed && title === "thanks" && "next_person");
  return newcomer();
}

const STAGES = {
  preview: (state) => say(words("title"), [words("preview"), prose(state.text)]),
  own_link: () => say(words("title"), [words("own_link")]),
  invited_only: () => leave("invited_only", words("own_link")),
  full: () => leave("full", words("full_text")),
  declined: (state) => leave("thanks", words(state.done ? "earlier_stored" : "declined")),
  withdrawn: (state) => leave("thanks", words("withdrawn"), prose(state.debrief)),

  async consent(state) {
    const choice = await say(words("consent"), [consentText(state.text)], "agree", "disagree", state.participant && "withdraw");
    if (choice === "withdraw") return { stage: "withdrawing", back: state };
    return choice === "agree" ? join(state.participant) : { stage: "declined", done: state.done };
  },

  async questionnaire(state) {
    const fields = state.fields.map((field, number) => questionnaireField(field, number, state.longest));
    const choice = await say(words("questionnaire"), fields.map(([shown]) => shown), "continue", "withdraw");
    if (choice === "withdraw") return { stage: "withdrawing", back: state };
    return send("describe", state, { answers: Object.fromEntries(fields.map(([, answer], number) => [state.fields[number].name, answer()])) });
  },

  async question(state, last) {
    preload(state);
    const answer = (await beforeTrial(state, last)) === "withdraw" ? null : await runTrial(state, gap);
    gap = pause(BETWEEN_TRIALS_MS);
    return answer ? send("answer", state, { token: state.token, ...answer }) : { stage: "withdrawing", back: state };
  },

  async withdrawing({ back }) {
    if ((await say(words("withdraw_title"), [howFar(back), words("withdraw_text")], "keep", "erase")) === "keep") return back;
    const state = await post("withdraw", { participant: back.participant, browser: browserKey() });
    forget(back.participant);
    return state;
  },

  async done(state) {
    const isOwnHit = state.assignment === query.get("assignmentId");
    const submit = element("button", { type: "button", onclick: () => submitToMturk(state) }, words("submit"));
    const choice = await say(words("thanks"), [
      state.code ? `${words("stored")} ${words("code")}` : words("stored"),
      state.code && element("p", { id: "code" }, state.code),
      prose(state.debrief),
      words("reference", { name: state.reference }),
      mturkHost() ? (isOwnHit ? submit : words("taken_part")) : link(state.url, "finish"),
    ], !isNamed && "next_person", "withdraw");
    return choice === "withdraw" ? { stage: "withdrawing", back: state } : newcomer();
  },
};

async function main() {
  for (let state, last; ; ) {
    try {
      [last, state] = [state, await (state ? STAGES[state.stage](state, last) : arrive())];
    } catch (error) {
      showNotice(null);
      const back = error.isUnknown ? null : state?.back ?? state;
      const choice = await say(words("stopped"), [error.message, back?.done && words("earlier_stored")], "try_again", back?.participant && "withdraw");
      state = choice === "withdraw" ? { stage: "withdrawing", back } : undefined;
    }
  }
}

// A key that is held down answers once.
addEventListener("keydown", (event) => event.repeat && event.target.matches("button") && ["Enter", " "].includes(event.key) && event.preventDefault());
// Back and Forward may bring up a page just as somebody else left it.
addEventListener("pageshow", (event) => event.persisted && location.reload());
main();
