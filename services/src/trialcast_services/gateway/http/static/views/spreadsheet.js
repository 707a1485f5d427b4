import { checkSize, jsonLines, send } from "../api.js";
import { onSubmit } from "../asking.js";
import { capital, count, el, number, table } from "../dom.js";
import { PUBLICATION_BIAS, warnings } from "../forecast.js";

const MAX_MEBIBYTES = 32;
const FLAG = /--column "(\w+)=[^"]*"|--(column|sheet|encoding)/g;

export function setUpSpreadsheet(view) {
  let download;
  onSubmit(view, async ({ file, cite, ...options }, signal, tellProgress) => {
    checkSize(file, MAX_MEBIBYTES);
    const query = new URLSearchParams({ name: file.name, cite: Boolean(cite), progress: true });
    for (const [name, value] of Object.entries(options)) if (value) query.set(name, value);
    const response = await send(`forecast/table?${query}`, { method: "POST", body: file, signal });
    for await (const line of jsonLines(response)) {
      if (line.detail) throw new Error(inOwnTerms(line.detail, view));
      if (line.content) {
        URL.revokeObjectURL(download);
        const bytes = Uint8Array.from(atob(line.content), (character) => character.charCodeAt(0));
        download = URL.createObjectURL(new Blob([bytes]));
        const name = `${file.name.replace(/\.\w+$/, "")}-forecasts.${options.format}`;
        return [summary(line, el("a", { href: download, download: name }, `Download ${name}`))];
      }
      const { done, rows } = line;
      tellProgress(done / rows, `Answered ${number(done)} of ${count(rows, "row")}…`);
    }
    throw new Error("The server stopped before the last row. Try again.");
  });
}

/** A message names the command line's flag that settles it. Here that is a field of the form. */
function inOwnTerms(message, view) {
  return message.replace(FLAG, (_, field, flag) => {
    view.querySelector("details").open = true;
    if (flag === "column") return "a column field";
    return `the field “${capital(field ? `${field} column` : flag)}”`;
  });
}

function summary({ rows, failed, first_error, headings }, link) {
  const read = Object.entries(headings).map(([name, heading]) => [capital(name), heading ?? "None"]);
  const failure =
    `${count(failed, "row")} could not be answered, and the “error” column says why. ` +
    `The first is ${first_error}`;
  return el(
    "div.card",
    el("h2", `${number(rows - failed)} of ${count(rows, "row")} answered`),
    warnings(failed ? [failure] : []),
    el("div.actions", link),
    read.length > 0 && table("headings", "Columns read", ["Field", "Your column"], read),
    el(
      "p.trust",
      "The “hit_rate” column says how often forecasts that confident were right on the validation ",
      `split, and “warnings” says when to doubt one. ${PUBLICATION_BIAS}`,
    ),
  );
}
