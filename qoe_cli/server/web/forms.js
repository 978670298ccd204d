// The consent with its boxes, and the questionnaire.
import { element, prose, words } from "./screen.js";

// A list item that begins with [ ] is a box. It is never ticked beforehand.
export function consentText(html) {
  const text = prose(html);
  for (const item of text.querySelectorAll("li")) {
    const line = item.querySelector(":scope > p") ?? item, first = line.firstChild;
    if (first?.nodeType !== Node.TEXT_NODE || !/^\[[ xX]?\]\s/.test(first.data)) continue;
    first.data = first.data.replace(/^\[.?\]\s/, "");
    const box = element("input", { type: "checkbox", required: true });
    (box.onchange = () => box.setCustomValidity(box.checked ? "" : words("tick_boxes")))();
    line.replaceChildren(element("label", {}, box, element("span", {}, ...line.childNodes)));
    item.className = "box";
  }
  return text;
}

// The field's element, and a function that gives its answer.
export function questionnaireField({ question, type, choices, min, max, required }, number, maxLength) {
  const title = required ? question : `${question} ${words("optional")}`;
  if (type === "choice") {
    const inputs = choices.map(() => element("input", { type: "radio", name: `field${number}`, required }));
    const labels = inputs.map((input, place) => element("label", {}, input, element("span", {}, choices[place])));
    const answer = () => choices[inputs.findIndex((input) => input.checked)] ?? null;
    return [element("fieldset", {}, element("legend", {}, title), ...labels), answer];
  }
  const limits = type === "number" ? { min: min ?? "", max: max ?? "", step: "any" } : { maxLength, pattern: required ? ".*\\S.*" : ".*" };
  const input = element("input", { type, required, ...limits });
  const answer = () => (!input.value.trim() ? null : type === "number" ? input.valueAsNumber : input.value.trim());
  return [element("label", { className: "field" }, title, input), answer];
}
