// The study's words, and screens of text with buttons.

export const { texts, returnUrl } = JSON.parse(document.getElementById("study").textContent);
export const screen = document.getElementById("screen");
// Nothing can be pressed for so long after it appears. Nobody could have seen it, so that would be a second tap.
export const UNSEEN_MS = 400;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const words = (key, blanks = {}) => texts[key].replace(/\{(\w+)\}/g, (_, name) => blanks[name]);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// The server has made this from Markdown, with any raw HTML escaped.
export function prose(html) {
  const made = element("div", { className: "prose", innerHTML: html ?? "" });
  for (const link of made.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noopener" });
  return made;
}

// It resolves with the key of the button that was pressed. The first button needs the form's fields to be filled in.
export function say(title, paragraphs, ...keys) {
  return new Promise((resolve) => {
    const buttons = keys.filter(Boolean).map((key, place) => {
      const mayGoOn = () => place || key === "withdraw" || form.reportValidity();
      const onclick = (event) => event.detail <= 1 && mayGoOn() && resolve(key);
      return element("button", { type: "button", className: key === "withdraw" ? key : "", onclick }, words(key));
    });
    const heading = element("h1", { tabIndex: -1 }, title);
    const parts = paragraphs.filter(Boolean).map((each) => (each instanceof Node ? each : element("p", {}, each)));
    const form = element("form", { className: "text", dir: "auto", autocomplete: "off" }, heading, ...parts, ...buttons);
    form.onsubmit = () => false; // Enter in one field must not send the others unanswered.
    screen.replaceChildren(form);
    scrollTo(0, 0);
    // No button has the focus, since Space would press it where it was meant to scroll.
    heading.focus({ preventScroll: true });
    const all = form.querySelectorAll("button");
    all.forEach((button) => (button.disabled = true));
    pause(UNSEEN_MS).then(() => all.forEach((button) => (button.disabled = false)));
  }).finally(() => screen.replaceChildren());
}
