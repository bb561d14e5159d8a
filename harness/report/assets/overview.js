// The report, from the answer down to the posts.

const names = data.ranking.map((score) => score.system);
const usage = new Map(data.systems.map((each) => [each.system, each]));
const [best] = names;
const besideBest = (system) => ({ system, versus: system === best ? names[1] : best });
const rowOf = (rows, system, column, value) =>
  rows.find((row) => row.system === system && row[column] === value);
const pValue = (p) => (p < 0.001 ? "p < 0.001" : `p = ${fixed(p)}`);
const dollars = (value) => (value == null ? "unknown" : `$${fixed(value, value < 1 ? 4 : 2)}`);
const overDraws = data.ranking.some((score) => score.draws > 1) ? " Counts add up all draws." : "";

function ranking() {
  const rows = data.ranking.map(({ system, f1, f1_low, f1_high }) => {
    const p = data.against_best[system];
    return { name: system, value: f1, low: f1_low, high: f1_high, hollow: p < 0.05,
      note: p == null ? "highest" : pValue(p), filters: besideBest(system) };
  });
  const { match, k } = data.ranking[0];
  return figure("Ranking",
    `F1 with 95% intervals, ${match} match, k = ${k}. A hollow mark is significantly behind the ` +
    "highest (paired test, Holm-adjusted); a filled one cannot be told from it.",
    intervalChart(rows, "F1", data.annotator_f1 != null &&
      { value: data.annotator_f1, name: `annotator against annotator: ${fixed(data.annotator_f1)}` }));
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
    ["US dollars per 1,000 posts", (each) => each.cost_per_1000_posts],
    ["tokens per post", tokens],
  ].find(([, each]) => data.systems.some(each)) ?? [];
  if (!measure) {
    return figure("Quality against cost", "No system here has a known cost or token count.", null);
  }
  const shown = points((score) => measure(usage.get(score.system)), (score) => score.f1);
  const unknown = shown.length < names.length ? " Systems of unknown cost are left out." : "";
  return figure("Quality against cost", `Up and to the left is better.${unknown}`,
    scatterChart(shown, title, "F1"));
}

/** One cell for each system and theme. `describe` gives its shade, text and notes from its row. */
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
  const most = largest(data.causes.map((row) => row.f1_cost)) || 1;
  const drawn = figure(title,
    `How many, and below it the F1 gained if that cause alone were mended.${overDraws}`,
    gridChart(names, kinds.map(([key]) => spaced(key)), (n, column) => {
      const [cause, , meaning] = kinds[column], row = rowOf(data.causes, names[n], "cause", cause);
      return { shade: Math.max(0, row.f1_cost / most), text: whole(row.count),
        note: row.count > 0 && signed(row.f1_cost), title: `${names[n]}: ${row.count}. ${meaning}`,
        filters: { system: names[n], cause } };
    }));
  return fill(drawn, {}, [h("p", { class: "soft" },
    kinds.map(([key, , meaning]) => [h("b", {}, spaced(key)), `: ${meaning}. `]))]);
}

function counts() {
  const gold = data.ranking[0].gold_per_post;
  const rows = data.ranking.map(({ system, predicted_per_post: value }) =>
    ({ name: system, value, text: fixed(value, 1), filters: { system } }));
  return figure("Predicted against gold", "A bar past the line is overprediction.",
    barChart(rows, "phrases per post", { value: gold, name: `gold: ${fixed(gold, 1)}` }));
}

function habits() {
  const select = choice(null, names.map((name) => [name, name]));
  const pair = h("div", { class: "pair" });
  const card = (title, caption, content) =>
    h("div", { class: "card" }, h("h3", {}, title), h("p", { class: "soft" }, caption), content);
  const paint = () => {
    const system = select.value, own = (rows) => rows.filter((row) => row.system === system);
    const cases = (text, row, cause) => link(text, { system, phrase: row.phrase, cause });
    pair.replaceChildren(
      card("Blind spots", "Gold in more than 3 posts, and missed over half the time in every draw.",
        table([
          ["Phrase", (row) => cases(row.phrase, row)],
          ["Posts", (row) => cases(whole(row.posts), row), true],
          ["Missed", (row) => cases(whole(row.missed), row, "missed"), true],
          ["Rate", (row) => cases(percent(row.miss_rate), row, "missed"), true],
        ], own(data.blind_spots))),
      card("Commonest spurious phrases", `Predicted where the gold does not have them.${overDraws}`,
        table([
          ["Phrase", (row) => cases(row.phrase, row)],
          ["Spurious", (row) => cases(whole(row.spurious), row, "spurious"), true],
          ["Predicted", (row) => cases(whole(row.predicted), row), true],
        ], own(data.spurious))));
  };
  select.addEventListener("change", paint);
  paint();
  return [h("div", { class: "bar" }, h("label", {}, "Habits of ", select)), pair];
}

function slices() {
  return [...new Set(data.slices.map((row) => row.column))].map((column) => {
    const rows = data.slices.filter((row) => row.column === column);
    const groups = rows.filter((row) => row.system === best);
    const most = largest(rows.map((row) => row.f1)) || 1;
    return figure(`F1 by ${column}`, "With 95% intervals. In brackets, the number of posts.",
      gridChart(names, groups.map((row) => `${row.value} (${whole(row.posts)})`), (n, group) => {
        const { value, f1, f1_low, f1_high } = rowOf(rows, names[n], "value", groups[group].value);
        return f1 == null ? null : {
          shade: (0.7 * f1) / most, text: fixed(f1), note: `${fixed(f1_low, 2)}–${fixed(f1_high, 2)}`,
          title: `${names[n]}, ${column} ${value}: F1 ${fixed(f1)}`,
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
    ["95% interval", (row) => `${fixed(row.f1_low)}–${fixed(row.f1_high)}`, true],
    ["SD of draws", (row) => fixed(row.f1_sd), true],
    ["Hits", cases("hits", "hit"), true],
    ["Spurious", cases("spurious", "spurious"), true],
    ["Missed", cases("missed", "missed"), true],
  ], data.scores);
}

const comparisonTable = () => table([
  ["A", (row) => row.a], ["B", (row) => row.b],
  ["F1 of A − B", (row) => link(signed(row.difference),
    { system: row.a, versus: row.b, order: row.difference < 0 ? "behind" : "ahead" }), true],
  ["95% interval", (row) => `${signed(row.low)} to ${signed(row.high)}`, true],
  ["Holm-adjusted", (row) => pValue(row.p), true],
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
    themed && themeGrid("Misses by theme",
      "The share of each theme's gold phrases that a system missed, with its 95% interval.",
      "missed", "gold", rateCell("miss", "missed", "gold")),
    themed && folded("Overprediction by theme", spuriousByTheme),
    counts(),
    causeGrid("Why predictions are wrong", "spurious"),
    causeGrid("Why gold phrases are missed", "missed"),
    habits(),
  ];
}

function findings() {
  return [
    h("div", { id: "ranking" }, ranking()),
    h("div", { class: "pair" },
      figure("Precision against recall", "Up and to the right is better.",
        scatterChart(points((score) => score.recall, (score) => score.precision), "recall", "precision")),
      qualityAgainstCost()),
    deferralCurves(),
    section("failures", "Where it fails",
      data.labels.length ? [labelScores(names), confusions(names)] : phraseFailures()),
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

fill(document.body, {}, [
  best && navigation({ ranking: "Ranking", failures: "Where it fails", tables: "Tables", posts: "Posts" }),
  h("main", {},
    h("h1", {}, data.title),
    h("p", { class: "soft" }, [counted(data.scored_posts, "post"),
      counted(data.systems.length, "system"), data.created, data.signature].join(" · ")),
    h("div", { class: "answer" },
      (data.verdict.length ? data.verdict : [
        best ? `${best} scores F1 ${fixed(data.ranking[0].f1)}.` : "Nothing could be scored.",
      ]).map((sentence) => h("p", {}, sentence)),
      data.dropped.map((dropped) => h("p", {},
        `${dropped.system} was dropped from the race after ${counted(dropped.posts, "post")}. Its partial ` +
        `F1 was ${fixed(dropped.f1)}, against the winner's ${fixed(dropped.best_f1)} on those.`)),
      data.set_apart.filter((apart) => apart.posts).map((apart) => h("p", {},
        `${apart.system} answered only ${counted(apart.posts, "post")}, so it is set apart. Its partial ` +
        `F1 was ${fixed(apart.f1)}, against the leader's ${fixed(apart.best_f1)} on those.`)),
      data.notes.length > 0 && h("ul", {}, data.notes.map((note) => h("li", {}, note)))),
    best && findings()),
]);
