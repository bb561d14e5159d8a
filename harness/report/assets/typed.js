// The figures for typed runs and for spans.

const NO_MATCH = "(no match)";
const MOST_THEMES = 14;
const rangeOf = (row, name) => `${fixed(row[`${name}_low`], 2)}–${fixed(row[`${name}_high`], 2)}`;

function typedAgainstUntyped() {
  const score = (row, prefix) =>
    `${fixed(row[prefix + data.metric])} (${rangeOf(row, prefix + data.metric)})`;
  const wrongThemes = ({ system }) => link(
    whole(data.causes.find((row) => row.system === system && row.cause === "wrong_theme").count),
    { system, cause: "wrong_theme" });
  return figure("With and without themes",
    "A typed hit needs the gold's theme, and an untyped one does not. In brackets are 95% intervals.",
    table([
      ["System", (row) => row.system],
      [`Typed ${METRIC}`, (row) => score(row, ""), true],
      [`Untyped ${METRIC}`, (row) => score(row, "untyped_"), true],
      ["Wrong themes", wrongThemes, true],
      ["Themes from", (row) => usage.get(row.system).themes_from ?? "the system itself"],
    ], data.ranking));
}

function themeScores() {
  const used = names.flatMap((system) =>
    data.themes.filter((row) => row.system === system && (row.gold || row.predicted)));
  const scoreColumn = (heading, name, cause) => [heading, (row) => row[name] == null ? "–" : [
    link(fixed(row[name]), { system: row.system, theme: themeName(row.theme), cause }),
    h("span", { class: "soft" }, ` ${rangeOf(row, name)}`)], true];
  return [
    themeGrid("F1 by theme", "A cell also gives precision and recall, and leads to its posts.",
      null, "gold", (row) => ({ shade: row.f1, text: fixed(row.f1),
        note: `P ${fixed(row.precision, 2)} · R ${fixed(row.recall, 2)}` })),
    folded("Precision, recall and F1 by theme, with 95% intervals", () => table([
      ["System", (row) => row.system], ["Theme", (row) => themeName(row.theme)],
      ["Gold", (row) => whole(row.gold), true], ["Predicted", (row) => whole(row.predicted), true],
      scoreColumn("Precision", "precision", "spurious"), scoreColumn("Recall", "recall", "missed"),
      scoreColumn("F1", "f1"),
    ], used)),
  ];
}

function themeConfusion() {
  return chooser("Confusion between the themes of ", null, names, (n) => {
    const system = names[n], cells = data.confusion.filter((row) => row.system === system);
    const all = data.theme_names.filter((theme) =>
      cells.some((cell) => cell.gold === theme || cell.predicted === theme));
    const shown = all.slice(0, MOST_THEMES), themes = [...shown, NO_MATCH];
    const golds = themes.filter((theme) => cells.some((cell) => cell.gold === theme));
    // Unmatched phrases would outshine the rest, so they have a scale of their own.
    const isUnmatched = (cell) => cell.gold === NO_MATCH || cell.predicted === NO_MATCH;
    const most = [false, true].map((unmatched) =>
      largest(cells.filter((cell) => isUnmatched(cell) === unmatched).map((cell) => cell.phrases)));
    const cut = all.length > shown.length ? " `harness audit --table confusion` has the other themes." : "";
    return figure(`Confusion: ${system}`,
      "Rows are gold themes, and columns are predicted themes. The last column counts gold phrases that were " +
      `not found under any theme, and the last row predictions with no gold phrase.${overDraws}${cut}`,
      gridChart(golds.map(themeName), themes.map(themeName), (row, column) => {
        if (golds[row] === NO_MATCH && themes[column] === NO_MATCH) return null;
        const cell = cells.find(({ gold, predicted }) => gold === golds[row] && predicted === themes[column]) ??
          { gold: golds[row], predicted: themes[column], phrases: 0 };
        const [gold, predicted] = [cell.gold, cell.predicted].map(themeName), unmatched = isUnmatched(cell);
        return { shade: ((unmatched ? 0.3 : 1) * cell.phrases) / (most[Number(unmatched)] || 1),
          text: whole(cell.phrases), title: `gold ${gold}, predicted ${predicted}: ${counted(cell.phrases, "phrase")}`,
          filters: { system, gold_theme: gold, predicted_theme: predicted } };
      }));
  });
}

function spanViews() {
  const rows = names.flatMap((system) => data.spans.filter((row) => row.system === system && row.correct != null));
  const figures = (format, columns) => columns.map((name) =>
    [name[0].toUpperCase() + name.slice(1), (row) => format(row[name]), true]);
  const unknown = rows.length < data.spans.length
    ? " Strict and type are left out for a system that gives no themes." : "";
  return figure("Four views of the spans",
    "Strict needs a gold span's characters and theme, and exact only its characters. Partial gives half " +
    `a hit for an overlap. Type needs an overlap and the theme.${unknown}${overDraws}`,
    table([
      ["System", (row) => row.system], ["View", (row) => row.view],
      ...figures(fixed, ["precision", "recall", "f1"]),
      ["95% interval", (row) => rangeOf(row, "f1"), true],
      ...figures(whole, ["correct", "incorrect", "partial", "missed", "spurious"]),
    ], rows));
}
