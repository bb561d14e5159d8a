// The figures for classification and for cascades.

const NO_ANSWER = "(no answer)";

/** Gives the gold label and the predicted one; or, given a `label`, whether each side has it. */
function goldAndPredicted(series, post, label) {
  const gold = [], predicted = [];
  eachPhrase(series, post, ({ cause, themes: [theme] }) => {
    const outcome = data.cause_kinds[cause][1];
    if (outcome !== "spurious") gold.push(data.theme_names[theme]);
    if (outcome !== "missed") predicted.push(data.theme_names[theme]);
  });
  if (!label) return [gold[0] ?? NO_ANSWER, predicted[0] ?? NO_ANSWER];
  const ok = data.statuses[answerOf(series, post)] === "ok";
  return [gold.includes(label) ? "yes" : "no", predicted.includes(label) ? "yes" : ok ? "no" : NO_ANSWER];
}

function labelScores(systems) {
  const labels = [...new Set(data.labels.map((row) => row.label))].slice(0, 24);
  return figure(`${METRIC_HEADING} by label`, "A cell also gives precision and recall, and leads to its posts.",
    gridChart(systems, labels, (n, column) => {
      const row = data.labels.find((r) => r.system === systems[n] && r.label === labels[column]);
      const score = metricOf(row);
      return score == null ? null : {
        shade: score, text: fixed(score), note: `P ${fixed(row.precision, 2)} · R ${fixed(row.recall, 2)}`,
        title: `${row.system}, ${row.label}: ${METRIC} ${fixed(score)} (${intervalOf(row)})`,
        filters: { system: row.system, theme: row.label } };
    }));
}

function confusions(systems) {
  const matrices = systems.flatMap((system) => {
    const rows = data.confusion.filter((row) => row.system === system);
    return [...new Set(rows.map((row) => row.label))].slice(0, 12).map((label) => {
      const cells = rows.filter((row) => row.label === label);
      const golds = [...new Set(cells.map((row) => row.gold))];
      const predictions = [...new Set([...golds, ...cells.map((row) => row.predicted)])];
      const most = largest(cells.map((row) => row.posts));
      return figure(`Confusion: ${system}${label ? `, ${label}` : ""}`, "Rows are gold; columns are predicted.",
        gridChart(golds, predictions, (row, column) => {
          const [gold, predicted] = [golds[row], predictions[column]];
          const posts = cells.find((cell) => cell.gold === gold && cell.predicted === predicted)?.posts ?? 0;
          return { shade: posts / most, text: whole(posts), title: `gold ${gold}, predicted ${predicted}: ${posts}`,
            filters: { system, label, gold, predicted } };
        }));
    });
  });
  return h("div", { class: "pair" }, matrices);
}

const TASK_FIGURES = { labels: labelScores, confusion: confusions };

function deferralCurves() {
  return [...new Set(data.deferral.map((row) => row.system))].map((system) => {
    const rows = data.deferral.filter((row) => row.system === system && metricOf(row) != null);
    const priced = rows.some((row) => row.cost_per_1000_posts);
    const chart = (measure, title) => curveChart(rows.map((row) => ({
      x: row.share, y: row[measure] ?? 0, filters: { system },
      name: row.chosen ? "as run" : row.share === 0 ? "first alone" : row.share === 1 ? "second alone" : "",
    })), "share of posts deferred", title);
    const partial = rows.at(-1)?.share < 1
      ? " Run the second part on its own as well to see the rest of the curve." : "";
    return rows.length > 0 && h("div", { class: "pair" },
      figure(`${METRIC_HEADING} of ${system}`, `The least confident posts are deferred first.${partial}`, chart(data.metric, METRIC)),
      figure(`Cost of ${system}`, "Only the deferred posts are counted.",
        priced ? chart("cost_per_1000_posts", "US dollars per 1,000 posts") : chart("calls", "calls")));
  });
}
