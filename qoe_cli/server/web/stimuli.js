// A trial's words, pictures, sounds and videos: loading them, and playing them in turn.
import { post, source } from "./network.js";
import { element, pause, words } from "./screen.js";

const tellResearcher = (state, address, fault) => post("fault", { participant: state.participant, address, fault }).catch(() => {});
export const fetched = (state, address) => source(address, () => tellResearcher(state, address, "stalled"));

// `fail` is called if the browser cannot show it, now or while it plays.
export async function cell(state, { text, kind, address }, fail) {
  const boxed = (...content) => element("span", { className: "stimulus" }, ...content);
  if (!address) return boxed(element("span", { dir: "auto" }, text));
  const src = await fetched(state, address);
  const media = kind === "image" ? element("img", { alt: "", draggable: false }) : element(kind, { preload: "auto", playsInline: true });
  await new Promise((resolve) => {
    media.onerror = () => {
      tellResearcher(state, address, "unplayable");
      fail(new Error(words("unplayable")));
    };
    // The whole file is in memory already. A phone reads no more than its head before it may play.
    // A browser that lacks a video's codec plays just its sound, and gives it no width.
    media.onload = media.onloadedmetadata = () => (media.videoWidth === 0 ? media.onerror() : resolve());
    media.src = src;
  });
  if (kind === "image") await media.decode().catch(() => {});
  return kind === "audio" ? boxed(media, element("span", {}, "♪")) : boxed(media);
}

// A function that plays them all from the first. It can be called at any time, so nothing that stops a sound
// (a headset's button, a phone call, a browser that wants a click first) leaves the page stuck.
export function player(board, pauseSeconds, whenPlayed, signal) {
  const media = [...board.querySelectorAll("audio, video")];
  let latest;
  const stop = () => {
    latest = null;
    media.forEach((each) => each.pause());
  };
  signal.addEventListener("abort", stop);
  for (const each of media) {
    each.onplaying = each.onpause = () => each.parentElement.classList.toggle("playing", !each.paused);
  }
  return async () => {
    stop();
    const own = (latest = {});
    for (const each of media) {
      if (each !== media[0]) await pause(1000 * pauseSeconds);
      if (latest !== own) return;
      each.currentTime = 0;
      await new Promise((resolve) => {
        each.onended = resolve;
        each.play().catch(() => {});
      });
    }
    if (latest === own) whenPlayed();
  };
}
