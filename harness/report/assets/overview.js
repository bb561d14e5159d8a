// The page of a run: the verdict, the ranking, the failures, the tables and the posts.

const names = data.ranking.map((score) => score.system);
const usage = new Map(data.systems.map((row) => [row.system, row]));
const [best] = names;
const besideBest = (system) => ({ system, versus: system === best ? names[1] : best });
const rowOf = (rows, system, column, value) =>
  rows.find((row) => row.system === system && row[column] === value);
const pValue = (p) => (p == null ? "–" : p < 0.001 ? "p < 0.001" : `p = ${fixed(p)}`);
const dollars = (value) => (value == null ? "unknown" : `$${fixed(value, value < 1 ? 4 : 2)}`);
const overDraws = data.ranking.some((score) => score.draws > 1) ? " Counts add up all draws." : "";
const testsAnyDraw = data.comparisons.some((row) => row.p_any_draw != null);
const aboutDraws = testsAnyDraw
  ? " The first p holds for the draws that were made, and the second for any draw." : "";

function ranking() {
  const rows = data.ranking.map((score) => {
    const { p, p_any_draw } = data.against_best[score.system] ?? {};
    const anyDraw = p_any_draw == null ? "" : `; any draw: ${pValue(p_any_draw)}`;
    return { name: score.system, value: metricOf(score), low: metricOf(score, "_low"),
      high: metricOf(score, "_high"), hollow: p < 0.05,
      note: p == null ? "highest" : pValue(p) + anyDraw, filters: besideBest(score.system) };
  });
  const { match, k } = data.ranking[0];
  // Annotators are compared by F1, so their line belongs on no other axis.
  const annotators = data.metric === "f1" && data.annotator_f1 != null &&
    { value: data.annotator_f1, name: `annotator against annotator: ${fixed(data.annotator_f1)}` };
  return figure("Ranking",
    `${METRIC_HEADING} with 95% intervals, ${data.typed ? "typed " : ""}${match} match, k = ${k}. A hollow mark is significantly ` +
    `behind the highest (paired test, Holm-adjusted); a filled one cannot be told from it.${aboutDraws}`,
    intervalChart(rows, METRIC, annotators));
}

function points(x, y) {
  return data.ranking
    .map((score, n) => ({ mark: n + 1, name: score.system, x: x(score), y: y(score),
      filters: besideBest(score.system) }))
    .filter((point) => point.x != null && point.y != null);
}

function qualityAgainstCost() {
  const tokens = ({ input_tokens, output_tokens, posts, draws }) =>
    input_tokens == null ? null : (input_tokens + output_tokens) / (posts * draws);
  const [title, measure] = [
    ["US dollars per 1,000 posts", (row) => row.cost_per_1000_posts],
    ["tokens per post", tokens],
  ].find(([, costOf]) => data.systems.some(costOf)) ?? [];
  if (!measure) {
    return figure("Quality against cost", "No system here has a known cost or token count.", null);
  }
  const shown = points((score) => measure(usage.get(score.system)), metricOf);
  const unknown = shown.length < names.length ? " Systems of unknown cost are left out." : "";
  return figure("Quality against cost", `Up and to the left is better.${unknown}`,
    scatterChart(shown, title, METRIC));
}

/** Draws one cell for each system and theme. `describe` gives its shade, text and notes from its row. */
function themeGrid(title, caption, cause, total, describe) {
  const themes = data.theme_names.filter((theme) =>
    data.themes.some((row) => row.theme === theme && row[total])).slice(0, 24);
  return figure(title, caption + overDraws, gridChart(names, themes.map(themeName), (n, column) => {
    const row = rowOf(data.themes, names[n], "theme", themes[column]);
    if (!row[total]) return null;
    const { shade, text, note, range } = describe(row);
    return {
      shade, text, note: range && themes.length <= 7 ? `${note} · ${range}` : note,
      title: `${names[n]}, ${themeName(row.theme)}: ${text}, ${note}${range ? `, 95% interval ${range}` : ""}`,
      filters: { system: names[n], theme: themeName(row.theme), cause } };
  }));
}

const rateCell = (rate, count, total) => (row) => ({
  shade: row[`${rate}_rate`], text: percent(row[`${rate}_rate`]),
  note: `${whole(row[count])} of ${whole(row[total])}`,
  range: `${percent(row[`${rate}_low`])}–${percent(row[`${rate}_high`])}`,
});

function wrongCountCell(row) {
  const wrong = data.themes.filter(({ system }) => system === row.system).map((other) => other.spurious);
  return { shade: row.spurious / (largest(wrong) || 1), text: `${whole(row.spurious)} wrong`,
    note: `${whole(row.predicted - row.spurious)} right` };
}

function spuriousByTheme() {
  const title = "Spurious phrases by theme";
  return data.themes.some((row) => row.predicted && row.spurious_rate == null)
    ? themeGrid(title, "These are counts. Some predicted phrases have no known theme, so the share of " +
      "each theme's phrases that were wrong is unknown.", "spurious", "predicted", wrongCountCell)
    : themeGrid(title, "The share of a system's phrases in each theme that were wrong.",
      "spurious", "predicted", rateCell("spurious", "spurious", "predicted"));
}

function causeGrid(title, outcome) {
  const kinds = data.cause_kinds.filter(([key, side]) =>
    side === outcome && data.causes.some((row) => row.cause === key));
  const most = largest(data.causes.map((row) => metricOf(row, "_cost"))) || 1;
  const drawn = figure(title,
    `A cell counts the errors, and gives the ${METRIC} gained if that cause alone were fixed.${overDraws}`,
    gridChart(names, kinds.map(([key]) => spaced(key)), (n, column) => {
      const [cause, , meaning] = kinds[column], row = rowOf(data.causes, names[n], "cause", cause);
      const gain = metricOf(row, "_cost");
      return { shade: Math.max(0, gain / most), text: whole(row.count),
        note: row.count > 0 && signed(gain), title: `${names[n]}: ${row.count}. ${meaning}`,
        filters: { system: names[n], cause } };
    }));
  return fill(drawn, {}, [h("p", { class: "soft" },
    kinds.map(([key, , meaning]) => [h("b", {}, spaced(key)), `: ${meaning}. `]))]);
}

function phrasesPerPost() {
  const gold = data.ranking[0].gold_per_post;
  const rows = data.ranking.map(({ system, predicted_per_post: value }) =>
    ({ name: system, value, text: fixed(value, 1), filters: { system } }));
  return figure("Predicted against gold", "A bar past the line is overprediction.",
    barChart(rows, "phrases per post", { value: gold, name: `gold: ${fixed(gold, 1)}` }));
}

function errorPatterns() {
  return chooser("Recurring errors of ", null, names, (n) => {
    const system = names[n], ofSystem = (rows) => rows.filter((row) => row.system === system);
    const cases = (text, row, cause) => link(text, { system, phrase: row.phrase, cause });
    return h("div", { class: "pair" },
      figure("Blind spots", "These are gold in more than 3 posts, and missed over half the time in every draw.",
        table([
          ["Phrase", (row) => cases(row.phrase, row)],
          ["Posts", (row) => cases(whole(row.posts), row), true],
          ["Missed", (row) => cases(whole(row.missed), row, "missed"), true],
          ["Rate", (row) => cases(percent(row.miss_rate), row, "missed"), true],
        ], ofSystem(data.blind_spots))),
      figure("Commonest spurious phrases", `These were predicted where the gold lacks them.${overDraws}`,
        table([
          ["Phrase", (row) => cases(row.phrase, row)],
          ["Spurious", (row) => cases(whole(row.spurious), row, "spurious"), true],
          ["Predicted", (row) => cases(whole(row.predicted), row), true],
        ], ofSystem(data.spurious))));
  });
}

function slices() {
  return [...new Set(data.slices.map((row) => row.column))].map((column) => {
    const rows = data.slices.filter((row) => row.column === column);
    const groups = rows.filter((row) => row.system === best);
    const most = largest(rows.map((row) => metricOf(row))) || 1;
    return figure(`${METRIC_HEADING} by ${column}`, "Cells have 95% intervals, and headings count the posts.",
      gridChart(names, groups.map((row) => `${row.value} (${whole(row.posts)})`), (n, group) => {
        const { value } = groups[group], row = rowOf(rows, names[n], "value", value), score = metricOf(row);
        return score == null ? null : {
          shade: (0.7 * score) / most, text: fixed(score), note: intervalOf(row, 2),
          title: `${names[n]}, ${column} ${value}: ${METRIC} ${fixed(score)}`,
          filters: { system: names[n], slice: `${column}: ${value}` } };
      }));
  });
}

function scoreTable() {
  const to = (text, row, cause) => link(text, { system: row.system, cause });
  // Only the first match and k have their phrases in the explorer.
  const cases = (column, cause) => (row) =>
    row.match === data.ranking[0].match && row.k === data.ranking[0].k
      ? to(whole(row[column]), row, cause) : whole(row[column]);
  return table([
    ["System", (row) => to(row.system, row)], ["Match", (row) => row.match], ["k", (row) => row.k],
    ["Precision", (row) => to(fixed(row.precision), row, "spurious"), true],
    ["Recall", (row) => to(fixed(row.recall), row, "missed"), true],
    ["F1", (row) => to(fixed(row.f1), row), true],
    ...(["precision", "recall", "f1"].includes(data.metric)
      ? [] : [[METRIC, (row) => to(fixed(metricOf(row)), row), true]]),
    [`95% interval of ${METRIC}`, (row) => intervalOf(row), true],
    ...(data.typed ? [[`Untyped ${METRIC}`, (row) => fixed(row[`untyped_${data.metric}`]), true]] : []),
    ["SD of draws", (row) => fixed(metricOf(row, "_sd")), true],
    ["Hits", cases("hits", "hit"), true],
    ["Spurious", cases("spurious", "spurious"), true],
    ["Missed", cases("missed", "missed"), true],
  ], data.scores);
}

const comparisonTable = () => table([
  ["A", (row) => row.a], ["B", (row) => row.b],
  [`${METRIC_HEADING} of A − B`, (row) => link(signed(row.difference),
    { system: row.a, versus: row.b, order: row.difference < 0 ? "behind" : "ahead" }), true],
  ["95% interval", (row) => `${signed(row.low)} to ${signed(row.high)}`, true],
  ["Holm-adjusted", (row) => pValue(row.p), true],
  ...(testsAnyDraw ? [["For any draw", (row) => pValue(row.p_any_draw), true]] : []),
  ["Posts to detect 0.02", (row) => whole(row.posts_needed), true],
], data.comparisons);

const usageTable = () => table([
  ["System", (row) => row.system],
  ["Statuses", ({ system, statuses }) => Object.entries(statuses).map(([status, count]) => {
    const text = `${whole(count)} ${status}`;
    return h("div", {}, status === "failed" || !names.includes(system) ? text : link(text, { system, status }));
  })],
  ["Tokens in", (row) => whole(row.input_tokens), true],
  ["Tokens out", (row) => whole(row.output_tokens), true],
  ["Cost", (row) => dollars(row.cost_usd), true],
  ["Median seconds", (row) => fixed(row.latency_seconds, 2), true],
  ["Served as", (row) => Object.values(row.served).flat().join(", ")],
  ["Ran with", (row) => data.ran_with[row.system]],
], data.systems);

const gapTable = () => [
  h("p", { class: "soft" }, "Most systems predict these, yet the post's gold has nothing like them."),
  table([
    ["Phrase", (row) => row.phrase],
    ["Post", (row) => link(row.id, { ...besideBest(best), id: row.id })],
    ["Systems", (row) => link(row.systems, { ...besideBest(best), id: row.id }), true],
    ["In the post", (row) => (row.in_post ? "yes" : "no")],
  ], data.label_gaps),
];

const matchTable = () => [
  data.match_count > data.matches.length && h("p", { class: "soft" },
    `The loosest ${data.matches.length} of ${whole(data.match_count)}; ` +
    "`harness audit --table matches` lists them all."),
  table([
    ["Predicted", (row) => row.predicted], ["Gold", (row) => row.gold], ["Match", (row) => row.match],
    ["Posts", (row) => link(whole(row.posts), { pair: data.matches.indexOf(row) + 1 }), true],
  ], data.matches),
];

function phraseFailures() {
  const themed = data.theme_names.length > 1;
  return [
    data.typed && [themeScores(), themeConfusion()],
    themed && themeGrid("Misses by theme",
      "The share of each theme's gold phrases that a system missed, with its 95% interval.",
      "missed", "gold", rateCell("miss", "missed", "gold")),
    themed && folded("Overprediction by theme", spuriousByTheme),
    phrasesPerPost(),
    causeGrid("Why predictions are wrong", "spurious"),
    causeGrid("Why gold phrases are missed", "missed"),
    errorPatterns(),
  ];
}

function findings() {
  return [
    h("div", { id: "ranking" }, ranking()),
    data.typed && typedAgainstUntyped(),
    data.spans.length > 0 && spanViews(),
    h("div", { class: "pair" },
      figure("Precision against recall", "Up and to the right is better.",
        scatterChart(points((score) => score.recall, (score) => score.precision), "recall", "precision")),
      qualityAgainstCost()),
    deferralCurves(),
    section("failures", "Where it fails",
      data.closed ? data.task_tables.map((name) => TASK_FIGURES[name](names)) : phraseFailures()),
    section("tables", "Tables",
      folded("All scores", scoreTable),
      names.length > 1 && folded("Every pair of systems", comparisonTable),
      folded("Scores by post length and metadata", slices),
      folded("Replies, tokens and cost", usageTable),
      names.length > 1 && folded("Likely gaps in the labels", gapTable),
      folded(`Matches that were not exact (${whole(data.match_count)})`, matchTable)),
    explorer(),
  ];
}

const partialScore = (row, rival) => `Its partial ${METRIC} was ${fixed(metricOf(row))}, ` +
  `against the ${rival}'s ${fixed(row[`best_${data.metric}`])} on those.`;

fill(document.body, {}, [
  best && navigation({ ranking: "Ranking", failures: "Where it fails", tables: "Tables", posts: "Posts" }),
  h("main", {},
    h("h1", {}, data.title),
    h("p", { class: "soft" }, [counted(data.scored_posts, "post"),
      counted(data.systems.length, "system"), data.created, data.signature].join(" · ")),
    h("div", { class: "answer" },
      (data.verdict.length ? data.verdict : [
        best ? `${best} scores ${METRIC} ${fixed(metricOf(data.ranking[0]))}.` : "Nothing could be scored.",
      ]).map((sentence) => h("p", {}, sentence)),
      data.dropped.map((row) => h("p", {}, `${row.system} was dropped from the race after ` +
        `${counted(row.posts, "post")}. ${partialScore(row, "winner")}`)),
      data.set_apart.filter((row) => row.posts).map((row) => h("p", {}, `${row.system} answered only ` +
        `${counted(row.posts, "post")}, so it is set apart. ${partialScore(row, "leader")}`)),
      data.notes.length > 0 && h("ul", {}, data.notes.map((note) => h("li", {}, note)))),
    best && findings()),
]);
