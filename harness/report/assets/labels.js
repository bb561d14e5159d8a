// Figures for classification and for cascades.

const NO_ANSWER = "(no answer)";

/** What the gold and one answer say: the label; or, for one label among several, yes or no. */
function verdicts(series, post, label) {
  const gold = [], said = [];
  eachPhrase(series, post, (cause, [theme]) => {
    const outcome = data.cause_kinds[cause][1];
    if (outcome !== "spurious") gold.push(data.theme_names[theme]);
    if (outcome !== "missed") said.push(data.theme_names[theme]);
  });
  if (!label) return [gold[0] ?? NO_ANSWER, said[0] ?? NO_ANSWER];
  const ok = data.statuses[series * data.ids.length + post] === "ok";
  return [gold.includes(label) ? "yes" : "no", said.includes(label) ? "yes" : ok ? "no" : NO_ANSWER];
}

function labelScores(systems) {
  const labels = [...new Set(data.labels.map((row) => row.label))].slice(0, 24);
  return figure("F1 by label", "With precision and recall. A cell leads to its posts.",
    gridChart(systems, labels, (n, column) => {
      const row = data.labels.find((r) => r.system === systems[n] && r.label === labels[column]);
      return row.f1 == null ? null : {
        shade: row.f1, text: fixed(row.f1), note: `P ${fixed(row.precision, 2)} · R ${fixed(row.recall, 2)}`,
        title: `${row.system}, ${row.label}: F1 ${fixed(row.f1)} (${fixed(row.f1_low)}–${fixed(row.f1_high)})`,
        filters: { system: row.system, theme: row.label } };
    }));
}

function confusions(systems) {
  const matrices = systems.flatMap((system) => {
    const own = data.confusion.filter((row) => row.system === system);
    return [...new Set(own.map((row) => row.label))].slice(0, 12).map((label) => {
      const cells = own.filter((row) => row.label === label);
      const golds = [...new Set(cells.map((row) => row.gold))];
      const saids = [...new Set([...golds, ...cells.map((row) => row.predicted)])];
      const most = largest(cells.map((row) => row.posts));
      return figure(`Confusion: ${system}${label ? `, ${label}` : ""}`, "Rows are gold; columns are predicted.",
        gridChart(golds, saids, (row, column) => {
          const [gold, said] = [golds[row], saids[column]];
          const posts = cells.find((cell) => cell.gold === gold && cell.predicted === said)?.posts ?? 0;
          return { shade: posts / most, text: whole(posts), title: `gold ${gold}, predicted ${said}: ${posts}`,
            filters: { system, label, gold, said } };
        }));
    });
  });
  return h("div", { class: "pair" }, matrices);
}

function deferralCurves() {
  return [...new Set(data.deferral.map((row) => row.system))].map((system) => {
    const rows = data.deferral.filter((row) => row.system === system && row.f1 != null);
    const priced = rows.some((row) => row.cost_per_1000_posts);
    const chart = (measure, title) => curveChart(rows.map((row) => ({
      x: row.share, y: row[measure] ?? 0, filters: { system },
      name: row.chosen ? "as run" : row.share === 0 ? "first alone" : row.share === 1 ? "second alone" : "",
    })), "share of posts deferred", title);
    const partial = rows.at(-1)?.share < 1
      ? " Run the second part on its own as well to see the rest of the curve." : "";
    return rows.length > 0 && h("div", { class: "pair" },
      figure(`F1 of ${system}`, `The least confident posts are deferred first.${partial}`, chart("f1", "F1")),
      figure(`Cost of ${system}`, "Of the deferred posts.",
        priced ? chart("cost_per_1000_posts", "US dollars per 1,000 posts") : chart("calls", "calls")));
  });
}
