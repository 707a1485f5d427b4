// Many forecasts at a glance. Choosing one shows it in full.

import { reveal } from "./asking.js";
import { capital, count, el, percent, table } from "./dom.js";
import { chance, forecastCards, likelierWay, PUBLICATION_BIAS, WAYS } from "./forecast.js";

/**
 * `cells[row][column]` holds a `proposal`, and its `forecast` or `error`. `top` leads the card, and
 * `describe(proposal)` adds to a forecast in full.
 */
export function gridCards({ top, columns, rows, cells, describe = () => null }) {
  const detail = el("div.stack");
  let chosen;

  function cell({ proposal, forecast, error }) {
    if (error) return el("span.note", capital(error));
    const button = el("button.cell", { "aria-pressed": "false" }, summary(forecast));
    button.addEventListener("click", () => {
      chosen?.setAttribute("aria-pressed", "false");
      chosen = button;
      button.setAttribute("aria-pressed", "true");
      detail.replaceChildren(...forecastCards(proposal, forecast, describe(proposal)));
      document.querySelector("#announcement").textContent = detail.querySelector("h2").textContent;
      reveal(detail);
    });
    return button;
  }

  const body = rows.map((heading, at) => [heading, ...cells[at].map(cell)]);
  const key = Object.entries(WAYS).map(([way, name], at) => [
    at > 0 && ", ",
    el(`span.way.${way}`, name.toLowerCase()),
  ]);
  const card = el(
    "div.card",
    top,
    table("grid", "Forecasts", ["Outcome", ...columns], body),
    el(
      "p.note",
      ["Choose a cell to see it in full. Each bar shows the chances of ", key, ". "],
      "“Right” is how often forecasts that confident were right on the validation split. ",
      PUBLICATION_BIAS,
    ),
  );
  return [card, detail];
}

function summary(forecast) {
  const { result, hit_rate, warnings } = forecast;
  const notes = [
    hit_rate !== null && `Right ${percent(hit_rate)} of the time`,
    likelierWay(forecast) && `“${WAYS[likelierWay(forecast)]}” is likelier`,
    warnings.length > 0 && el("strong", count(warnings.length, "warning")),
  ];
  const fill = (way) => el(`span.fill.${way}`, { "--share": chance(forecast, way) });
  return [
    el("span", el(`span.way.${result}`, WAYS[result]), ` ${percent(chance(forecast, result))}`),
    el("span.track", Object.keys(WAYS).map(fill)),
    notes.filter(Boolean).map((note) => el("small", note)),
  ];
}
