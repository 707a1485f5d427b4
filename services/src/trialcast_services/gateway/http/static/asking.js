// What every view does around a request: wait, cancel, show the answer or the error.

import { base64, checkSize } from "./api.js";
import { capital, el } from "./dom.js";

const MAX_FILE_MEBIBYTES = 20;

const running = new WeakMap();

/** Shows the elements that `ask(signal, tellProgress)` gives. A newer request replaces this one. */
export async function showAnswer(view, ask) {
  const answer = view.querySelector(".answer");
  const announcement = document.querySelector("#announcement");
  const request = new AbortController();
  running.get(view)?.abort();
  running.set(view, request);

  const [label, bar] = [el("p", "Working…"), el("progress", { "aria-label": "Progress" })];
  const cancel = () => {
    request.abort();
    answer.replaceChildren(el("p.empty", "Cancelled."));
    view.querySelector("form button, h1").focus();
  };
  const actions = el("div.actions", el("button.quiet", { onclick: cancel }, "Cancel"));
  answer.replaceChildren(el("div.card", label, bar, actions));
  announcement.textContent = label.textContent;

  let shown;
  try {
    shown = await ask(request.signal, (share, text) => {
      bar.value = share;
      label.textContent = text;
    });
  } catch (error) {
    shown = [el("p.error", { role: "alert" }, capital(error.message))];
  }
  if (request.signal.aborted) return;
  answer.replaceChildren(...shown.filter(Boolean));
  announcement.textContent = answer.querySelector("h2")?.textContent ?? "";
  reveal(answer);
}

/** On a phone, an answer starts below the screen. */
export function reveal(element) {
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.7) element.scrollIntoView();
}

/** `ask` also gets the form's fields, which stay as they were typed whatever happens. */
export function onSubmit(view, ask) {
  const form = view.querySelector("form");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(form));
    showAnswer(view, (...rest) => ask(fields, ...rest));
  });
  return form;
}

/** Of the inputs marked `data-source`, the one changed last counts. Gives a way to read it. */
export function oneSource(view, missing) {
  const inputs = [...view.querySelectorAll("[data-source]")];
  const isFilled = (input) => input.value.trim();
  let latest;
  for (const input of inputs) {
    input.addEventListener("input", () => {
      latest = input;
      // A file input has no way to be emptied by hand, and typed text is never thrown away.
      for (const other of inputs) if (other !== input && other.files) other.value = "";
    });
  }
  return async () => {
    const input = [latest ?? inputs[0], ...inputs].find(isFilled);
    if (!input) throw new Error(missing);
    if (!input.files) return { [input.name]: input.value };
    checkSize(input.files[0], MAX_FILE_MEBIBYTES);
    return { [input.name]: await base64(input.files[0]) };
  };
}
