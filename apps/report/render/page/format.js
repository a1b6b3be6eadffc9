// Quantities in words. Times are nanoseconds throughout the page.

const second = 1e9;
const timeUnits = ['ns', '\u00b5s', 'ms', 's'];

function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; ++unit) value /= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}

const asTime = time => scaled(Math.round(time), 1000, timeUnits);
const asBytes = bytes => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']);
const asFlops = flops => scaled(flops, 1000, ['flop', 'kflop', 'Mflop', 'Gflop', 'Tflop', 'Pflop']);
const asPercent = share => `${Math.round(100 * share)}%`;
const asCount = count => count.toLocaleString('en');
const counted = (count, noun) => `${asCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** A moment, with enough digits to tell it from one `step` later, in the unit that suits `largest`. */
function asMoment(time, step, largest = time) {
  const unit = clamp(Math.floor(Math.log10(Math.max(Math.abs(largest), 1)) / 3), 0, timeUnits.length - 1);
  const decimals = clamp(Math.ceil(3 * unit - Math.log10(step) - 1e-9), 0, 3 * unit);
  return `${(time / 1000 ** unit).toFixed(decimals)} ${timeUnits[unit]}`;
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
