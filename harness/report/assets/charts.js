// Figures as plain SVG, styled by attributes so that a saved file looks the same on its own.

const INK = "#1b2430", SOFT = "#566170", GRID = "#dde2e8", ACCENT = "#1f5fa8";
const FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const WIDE = 1050, HALF = 498;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `13px ${FONT}`;
const widthOf = (text) => ruler.measureText(text).width;
const largest = (values) => values.reduce((most, value) => Math.max(most, value ?? 0), 0);

const drawing = (width, height, ...children) =>
  s("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "group",
    "font-family": FONT, "font-size": 13, fill: INK },
  s("rect", { width, height, fill: "#fff" }), children);
const svgText = (x, y, text, more) => s("text", { x, y, dy: "0.35em", ...more }, text);
const line = (x1, y1, x2, y2, more) => s("line", { x1, y1, x2, y2, stroke: GRID, ...more });
const leadingTo = (filters, title, ...children) =>
  s("a", { href: postsAt(filters), "aria-label": title }, s("title", {}, title), children);
const END = { "text-anchor": "end" }, MIDDLE = { "text-anchor": "middle" };
const HALO = { stroke: "#fff", "stroke-width": 4, "paint-order": "stroke" };
const SMALL = { fill: SOFT, "font-size": 11.5 };

/** Shortens a text in the middle, where system names differ least. */
function fitted(text, room) {
  const letters = [...text.slice(0, 300)];
  let keep = Math.ceil(letters.length / 2), shown = text;
  while (widthOf(shown) > room && --keep > 1) {
    shown = `${letters.slice(0, keep).join("")}…${letters.slice(-keep).join("")}`;
  }
  return shown;
}
const margin = (names, most) => Math.min(most, largest(names.map(widthOf))) + 14;

/** A linear scale from zero, with round ticks. */
function scale(most, start, end) {
  const rough = (most || 1) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const count = Math.ceil((most || 1) / step - 1e-9);
  const at = (value) => start + ((end - start) * value) / (count * step);
  at.ticks = Array.from({ length: count + 1 }, (_, n) => Number((n * step).toPrecision(6)));
  return at;
}
const bottomAxis = (x, top, bottom, title) => [
  x.ticks.map((tick) => [
    line(x(tick), top, x(tick), bottom),
    svgText(x(tick), bottom + 12, tick, { ...MIDDLE, ...SMALL })]),
  svgText((x(0) + x(x.ticks.at(-1))) / 2, bottom + 31, title, { ...MIDDLE, fill: SOFT }),
];

const referenceLine = (reference, x, top, bottom) => reference && [
  line(x(reference.value), top - 2, x(reference.value), bottom,
    { stroke: INK, "stroke-width": 1.5, "stroke-dasharray": "4 3" }),
  svgText(x(reference.value), 8, reference.name, MIDDLE),
];

/** Rows are { name, value, low, high, hollow, note, filters }. */
function intervalChart(rows, title, reference) {
  const left = margin(rows.map((row) => row.name), 400), top = reference ? 20 : 0;
  const bottom = top + 30 * rows.length + 4;
  const right = WIDE - 160 - margin(rows.map((row) => row.note), 300);
  const x = scale(largest([...rows.map((row) => row.high), reference.value]), left, right);
  const frame = [bottomAxis(x, top, bottom, title), referenceLine(reference, x, top, bottom)];
  return drawing(WIDE, bottom + 42, frame, rows.map((row, n) => {
    const y = top + 30 * n + 17, range = `${fixed(row.low)}–${fixed(row.high)}`;
    return leadingTo(row.filters, `${row.name}: ${fixed(row.value)} (${range})`,
      svgText(0, y, fitted(row.name, left - 14)),
      row.value != null && [
        line(x(row.low), y, x(row.high), y, { stroke: ACCENT, "stroke-width": 2 }),
        s("circle", { cx: x(row.value), cy: y, r: 5.5, stroke: ACCENT, "stroke-width": 2,
          fill: row.hollow ? "#fff" : ACCENT })],
      svgText(right + 20, y, fixed(row.value), { "font-weight": "bold" }),
      svgText(right + 64, y, range, { fill: SOFT }),
      svgText(WIDE, y, row.note, { ...END, fill: SOFT }));
  }));
}

const PLOT_BOTTOM = 250;

/** Scales that hold the points, and their axes. */
function plot(points, xTitle, yTitle, room) {
  // A score cannot pass 1, so the room above the largest value stops there.
  const padded = (most, factor) => Math.min(factor * most, most <= 1 ? 1 : Infinity);
  const x = scale(padded(largest(points.map((point) => point.x)), room), 58, HALF - 20);
  const y = scale(padded(largest(points.map((point) => point.y)), 1.06), PLOT_BOTTOM, 12);
  return [x, y, [
    bottomAxis(x, 12, PLOT_BOTTOM, xTitle),
    y.ticks.map((tick) => [
      line(58, y(tick), HALF - 20, y(tick)), svgText(46, y(tick), tick, { ...END, ...SMALL })]),
    svgText(0, 0, yTitle, { ...MIDDLE, fill: SOFT, transform: "translate(8 131) rotate(-90)" })]];
}

/** Points are { x, y, name, filters }, in order. Those with a name are marked. */
function curveChart(points, xTitle, yTitle) {
  const [x, y, axes] = plot(points, xTitle, yTitle, 1);
  return drawing(HALF, PLOT_BOTTOM + 42, axes,
    s("polyline", { points: points.map((point) => `${x(point.x)},${y(point.y)}`).join(" "),
      fill: "none", stroke: ACCENT, "stroke-width": 2 }),
    points.filter((point) => point.name).map((point) => {
      const text = `${point.name}: ${+point.y.toPrecision(3)}`, right = x(point.x) > HALF * 0.7;
      return leadingTo(point.filters, text,
        s("circle", { cx: x(point.x), cy: y(point.y), r: 5, fill: ACCENT }),
        svgText(x(point.x) + (right ? -8 : 8), y(point.y) + (point.name === "as run" ? 14 : -12), text, { ...HALO, ...(right && END) }));
    }));
}

/** Points are { mark, name, x, y, filters }. Each is drawn as a number, with a key below. */
function scatterChart(points, xTitle, yTitle) {
  const bottom = PLOT_BOTTOM, perColumn = Math.ceil(points.length / 2);
  const [x, y, axes] = plot(points, xTitle, yTitle, 1.06);
  return drawing(HALF, bottom + 54 + 18 * perColumn, axes,
    points.map((point, n) => {
      const title = `${point.name}: ${xTitle} ${+point.x.toPrecision(3)}, ${yTitle} ${fixed(point.y)}`;
      const key = [n < perColumn ? 0 : HALF / 2, bottom + 58 + 18 * (n % perColumn)];
      return leadingTo(point.filters, title,
        s("circle", { cx: x(point.x), cy: y(point.y), r: 8.5, fill: ACCENT, stroke: "#fff" }),
        svgText(x(point.x), y(point.y), point.mark, { ...MIDDLE, fill: "#fff", "font-size": 10.5 }),
        svgText(...key, `${point.mark}  ${fitted(point.name, HALF / 2 - 6)}`, SMALL));
    }).reverse());
}

/** Rows are { name, value, text, filters }; `reference` is { value, name }. */
function barChart(rows, title, reference, width = WIDE) {
  const left = margin(rows.map((row) => row.name), width * 0.4), top = reference ? 20 : 0;
  const bottom = top + 26 * rows.length + 4;
  const x = scale(largest([...rows, reference].map((row) => row?.value)), left, width - 60);
  return drawing(width, bottom + 42, bottomAxis(x, top, bottom, title),
    rows.map((row, n) => {
      const y = top + 26 * n + 15;
      return leadingTo(row.filters, `${row.name}: ${row.text}`,
        svgText(0, y, fitted(row.name, left - 14)),
        s("rect", { x: left, y: y - 8, width: x(row.value) - left, height: 16, fill: "#7ba3d0" }),
        svgText(width, y, row.text, END));
    }),
    referenceLine(reference, x, top, bottom));
}

/** `cell(row, column)` gives { shade from 0 to 1, text, note, title, filters }, or null. */
function gridChart(rows, columns, cell) {
  const left = margin(rows, 300), top = 38, height = 38;
  const width = Math.min(170, Math.max(62, (WIDE - left) / columns.length));
  const heading = (name, n) => {
    const cut = widthOf(name) > width ? name.lastIndexOf(" ", Math.ceil(name.length * 0.75)) : -1;
    const parts = cut > 0 ? [name.slice(0, cut), name.slice(cut + 1)] : [name];
    return parts.map((part, row) =>
      svgText(left + (n + 0.5) * width, top - 12 - 14 * (parts.length - 1 - row),
        fitted(part, width + 4), { ...MIDDLE, ...SMALL }));
  };
  return drawing(left + width * columns.length, top + height * rows.length,
    columns.map(heading),
    rows.map((name, row) => {
      const y = top + row * height;
      return [svgText(0, y + height / 2, fitted(name, left - 14)), columns.map((_, column) => {
        const content = cell(row, column), x = left + column * width;
        if (!content) return svgText(x + width / 2, y + height / 2, "–", { ...MIDDLE, fill: SOFT });
        const ink = { ...MIDDLE, fill: content.shade > 0.72 ? "#fff" : INK };
        return leadingTo(content.filters, content.title,
          s("rect", { x: x + 1, y: y + 1, width: width - 2, height: height - 2, rx: 3,
            fill: ACCENT, "fill-opacity": 0.05 + (content.shade > 0.72 ? 0.95 : 0.7) * content.shade }),
          svgText(x + width / 2, y + (content.note ? 13 : height / 2), content.text, { ...ink, "font-weight": "bold" }),
          content.note && svgText(x + width / 2, y + 27, content.note, { ...ink, "font-size": 10.5 }));
      })];
    }));
}
