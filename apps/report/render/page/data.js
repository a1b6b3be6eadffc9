// The report's data. A bar is anything on the timeline; bars are numbered lane after lane.

const report = JSON.parse(document.getElementById('data').textContent);
const {summary, texts} = report;

/** As BarKind in lanes.hpp. */
const Kind = {
  task: 0,
  chore: 1,
  crew: 2,
  message: 3,
  copy: 4,
  wait: 5,
  mark: 6
};

const digitValues = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach(
    (letter, value) => digitValues[letter.charCodeAt(0)] = value);

/** The numbers of a PackedColumn. `most` saves memory when their count is known. */
function unpack(text, most = text.length) {
  const values = new Float64Array(most);
  let count = 0, last = 0, coded = 0, scale = 1, negative = false;
  for (let at = 0; at < text.length; ++at) {
    const digit = digitValues[text.charCodeAt(at)];
    if (scale === 1) negative = (digit & 1) === 1;
    coded += (digit & 31) * scale;
    scale *= 32;
    if (digit >= 32) continue;
    values[count++] = last += negative ? -(coded + 1) / 2 : coded / 2;
    coded = 0;
    scale = 1;
  }
  return values.subarray(0, count);
}

/** The first of the positions from `first` to before `last` whose value is above `bound`; else `last`. */
function firstAbove(values, bound, first, last) {
  while (first < last) {
    const middle = (first + last) >>> 1;
    if (values[middle] > bound) last = middle;
    else first = middle + 1;
  }
  return first;
}

const lanes = report.timeline.lanes;
let barCount = 0;
for (const lane of lanes) {
  lane.first = barCount;
  lane.last = barCount += lane.count;
}
const laneEnds = lanes.map(lane => lane.last);
const laneOf = bar => lanes[firstAbove(laneEnds, bar, 0, lanes.length)];

/** A column for each property, unpacked when it is first used. */
const bars = {};
for (const [name, text] of Object.entries(report.timeline.bars)) {
  let values;
  Object.defineProperty(bars, name, {get: () => values ??= unpack(text, barCount)});
}
const endOf = bar => bars.start[bar] + bars.length[bar];

/** For each bar, with those before it in its lane: their latest end, and the time that they cover. */
const reach = new Float64Array(barCount);
const covered = new Float64Array(barCount);
for (const lane of lanes) {
  const {start, length} = bars;
  for (let bar = lane.first, latest = 0, sum = 0; bar < lane.last; ++bar) {
    const end = start[bar] + length[bar];
    covered[bar] = sum += Math.max(0, end - Math.max(latest, start[bar]));
    reach[bar] = latest = Math.max(latest, end);
  }
}

/** The time before `time` in which the lane has a bar. */
function coveredBefore(lane, time) {
  const bar = firstAbove(bars.start, time, lane.first, lane.last) - 1;
  return bar < lane.first ? 0 : covered[bar] - Math.max(0, reach[bar] - time);
}

const criticalPath = unpack(report.timeline.path);
const [periodStart, periodEnd] = report.period;
