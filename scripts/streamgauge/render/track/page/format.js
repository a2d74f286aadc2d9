// Formats the numbers that depend on the zoom or the pointer, in the style of render/numbers.py.

const TIME_UNITS = [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]];

// `trim` drops trailing zeros and allows more digits, which suits the ticks of an axis.
function quantity(value, unit, trim = false) {
  const digits = trim ? 5 : 3;
  const rounded = Number(value.toPrecision(digits));
  const units = unit === "ns"
    ? TIME_UNITS
    : [[1e12, `T ${unit}`], [1e9, `G ${unit}`], [1e6, `M ${unit}`], [1, ` ${unit}`]];
  const [scale, suffix] = units.find(([least]) => rounded >= least) ?? units.at(-1);
  const scaled = rounded / scale;
  const text = scaled.toLocaleString("en-US", {
    minimumSignificantDigits: trim ? 1 : digits,
    maximumSignificantDigits: digits,
    notation: scaled < 1e-4 || scaled >= 1e6 ? "scientific" : "standard",
  });
  return (text + suffix).trimEnd();
}

const percent = (fraction) => `${(100 * fraction).toFixed(fraction < 0.0995 ? 1 : 0)}%`;
const count = (n, noun) => `${n.toLocaleString("en-US")} ${noun}${n === 1 ? "" : "s"}`;
