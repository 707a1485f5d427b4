import { post } from "../api.js";
import { oneSource, onSubmit } from "../asking.js";
import { el } from "../dom.js";
import { warnings } from "../forecast.js";
import { gridCards } from "../grid.js";

export function setUpStudy(view) {
  const source = oneSource(view, "Give an NCT number or choose a saved record.");
  onSubmit(view, async ({ secondary }, signal) => {
    const request = { ...(await source()), secondary: Boolean(secondary) };
    const study = await post("forecast/study", request, signal).catch((error) => {
      throw new Error(error.message.replace(/with --intervention.*/, "under Forecast or Compare"));
    });
    const pairs = byPair(study.rows);
    return gridCards({
      top: [
        el("h2", [study.nct_id, study.title].filter(Boolean).join(": ")),
        el("p.note", "The arms are paired automatically. Check the pairs against the record."),
        warnings(study.warnings),
      ],
      columns: pairs.map(([{ proposal }]) => [
        proposal.intervention,
        el("small", `against ${proposal.comparator}`),
      ]),
      rows: pairs[0].map(({ proposal, outcome_kind, time_frame }) => [
        proposal.outcome,
        el("small", [outcome_kind, time_frame].filter(Boolean).join(", ")),
      ]),
      cells: pairs[0].map((_, at) => pairs.map((pair) => pair[at])),
      describe: ({ population, background }) =>
        el("p.note", `Population: ${population}.`, background && ` Background: ${background}`),
    });
  });
}

/** Each pair of arms has the same outcomes in the same order. Two pairs may read alike. */
function byPair(rows) {
  const size = Math.min(...[...Map.groupBy(rows, armsOf).values()].map((group) => group.length));
  return [...Map.groupBy(rows, (_, at) => Math.floor(at / size)).values()];
}

function armsOf({ intervention_arm, comparator_arm, proposal }) {
  const { intervention, comparator } = proposal;
  return JSON.stringify([intervention_arm, comparator_arm, intervention, comparator]);
}
