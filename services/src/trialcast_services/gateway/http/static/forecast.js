// One forecast, in words and as a chart.

import { el, percent } from "./dom.js";

export const WAYS = { lower: "Lower", no_difference: "No difference", higher: "Higher" };
export const PUBLICATION_BIAS =
  "The model learned from published trials, which favour positive results.";

export const chance = (answer, way) => answer[`p_${way}`];

/** The model can name a direction that is a little less likely than no difference. */
export function likelierWay(forecast) {
  const [best] = Object.keys(WAYS).sort((a, b) => chance(forecast, b) - chance(forecast, a));
  return chance(forecast, best) > chance(forecast, forecast.result) ? best : null;
}

export function comparison({ intervention, comparator }, way) {
  if (way === "no_difference") {
    const words = el(`span.way.${way}`, "not significantly different");
    return [words, ` between ${intervention} and ${comparator}`];
  }
  return [el(`span.way.${way}`, way), ` with ${intervention} than with ${comparator}`];
}

export function chart(answer) {
  const bars = Object.entries(WAYS).map(([way, name]) =>
    el(
      `li.${way}${way === answer.result ? ".chosen" : ""}`,
      el("span", name),
      el("span.track", el("span.fill", { "--share": chance(answer, way) })),
      el("span", percent(chance(answer, way))),
    ),
  );
  return el("ul.chart", { "aria-label": "Probability of each result" }, bars);
}

export function warnings(texts) {
  const items = texts.map((text) => el("li", el("strong", "Warning: "), text));
  return items.length > 0 && el("ul.warnings", items);
}

export function forecastCards(proposal, forecast, ...extra) {
  const card = el(
    "div.card",
    el("h2", "Forecast: ", proposal.outcome, " will be ", comparison(proposal, forecast.result), "."),
    warnings(forecast.warnings),
    chart(forecast),
    el("p", meaning(forecast)),
    el("p.trust", trust(forecast), " ", PUBLICATION_BIAS),
    extra,
    el("p.note", "Lower and higher mean a significant difference, whether for better or worse."),
    el("p.note", `Model ${forecast.model_version}`),
  );
  return [card, findings(forecast)];
}

function meaning(forecast) {
  const { result } = forecast;
  const inHundred = Math.round(chance(forecast, result) * 100);
  const found = result === "no_difference" ? "no significant difference" : `the outcome ${result}`;
  const expected =
    `Of 100 published trials like this one, the model expects about ${inHundred} ` +
    `to find ${found}.`;
  if (likelierWay(forecast)) {
    return [
      el("strong", `A close call: “${WAYS[likelierWay(forecast)].toLowerCase()}” is likelier. `),
      result === "no_difference"
        ? "The model names no direction when the two are equally likely. "
        : "The model names a direction when one is nearly as likely. ",
      expected,
    ];
  }
  const isOpen = chance(forecast, result) < 0.5;
  return [expected, isOpen && " That is the likeliest of the three results, but less than even."];
}

function trust({ hit_rate }) {
  if (hit_rate === null) return "This model version has no record of how often it is right.";
  const rate = el("strong", `right ${percent(hit_rate)} of the time`);
  return ["On the validation split, forecasts this confident were ", rate, "."];
}

function findings({ evidence, evidence_note }) {
  const counts = Object.entries(WAYS).map(([way, name]) => {
    const cited = evidence.filter((citation) => citation.direction === way);
    return `${cited.length} ${name.toLowerCase()}`;
  });
  // The note sets commands in backticks.
  const note = evidence_note.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
  return el(
    "div.card",
    el(
      "div",
      el("h3", "Related findings", evidence.length > 0 && `: ${counts.join(", ")}`),
      el("p.note", note),
    ),
    evidence.length > 0 && el("ul.findings", evidence.map(finding)),
  );
}

function finding({ pmid, sentence, direction, title, year, link, concern, reversed }) {
  const name = pmid ? `PMID ${pmid}` : "Source";
  const target = { href: link, target: "_blank", rel: "noreferrer" };
  const source = [
    link.startsWith("https://") ? el("a", target, name) : pmid && name,
    title.replace(/\.$/, ""),
    year && String(year),
    reversed && "Names the arms the other way round",
  ].filter(Boolean);
  return el(
    `li.${direction}`,
    el("p", el("span.way", `${WAYS[direction]}. `), sentence),
    el("p.note", source.map((part, at) => [at > 0 && " · ", part])),
    concern && el("p", el("strong", "An expression of concern names this article.")),
  );
}
