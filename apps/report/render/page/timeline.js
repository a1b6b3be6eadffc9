// The timeline's state: the times in view, the rows and the selection.

const rulerHeight = 22;
const labelWidth = 138;

function groupByRank() {
  const ranks = new Map();
  for (const lane of lanes) {
    if (!ranks.has(lane.rank)) ranks.set(lane.rank, {number: lane.rank, lanes: [], workers: []});
    const rank = ranks.get(lane.rank);
    if (lane.worker !== null && rank.lanes.at(-1)?.worker !== lane.worker) rank.workers.push([]);
    if (lane.worker !== null) rank.workers.at(-1).push(lane);
    rank.lanes.push(lane);
  }
  return ranks;
}

class Timeline {
  canvas = byId('timeline');
  scroller = byId('scroller');
  ranks = groupByRank();
  left = labelWidth;
  selected = null;
  isDrawPending = false;

  constructor() {
    this.fold(lanes.length <= 100 || this.ranks.size === 1);
    this.fit(periodStart, periodEnd);
  }

  get timePerPixel() {
    return (this.to - this.from) / (this.right - this.left);
  }

  x(time) {
    return this.left + (time - this.from) / this.timePerPixel;
  }

  timeAt(x) {
    return this.from + (x - this.left) * this.timePerPixel;
  }

  /** Keeps the view within the trace, and no narrower than its clock can resolve. */
  show(from, to) {
    const margin = report.length / 100;
    const narrowest = Math.max(20, report.length * 1e-12);
    const length = Math.max(Math.min(to - from, report.length + 2 * margin), narrowest);
    this.from = clamp(from, -margin, report.length + margin - length);
    this.to = this.from + length;
    this.redraw();
  }

  fit(from, to) {
    this.show(from - (to - from) / 200, to + (to - from) / 200);
  }

  zoom(factor, time = (this.from + this.to) / 2) {
    factor = Math.min(factor, (this.to - this.from) / 20);
    this.show(time - (time - this.from) / factor, time + (this.to - time) / factor);
  }

  pan(pixels) {
    this.show(this.from + pixels * this.timePerPixel, this.to + pixels * this.timePerPixel);
  }

  fold(open, ranks = this.ranks.values()) {
    for (const rank of ranks) rank.open = open;
    const laneHeight = lanes.length <= 12 ? 26 : 16;
    let top = rulerHeight;
    this.rows = [];
    const addRow = (height, rank, lane) => {
      this.rows.push({top, height, rank, lane});
      top += height;
      return this.rows.at(-1);
    };
    for (const rank of this.ranks.values()) {
      rank.row = addRow(20, rank);
      for (const lane of rank.lanes) lane.row = rank.open ? addRow(laneHeight, rank, lane) : rank.row;
    }
    byId('rows').style.height = `${top + 2}px`;
    this.canvas.style.height = '0';
    byId('fold').textContent = this.rows.length > this.ranks.size ? 'Fold ranks' : 'Unfold ranks';
    this.measure();
    this.redraw();
  }

  /** Its rank's row, if that is folded. */
  rowOf(bar) {
    return laneOf(bar).row;
  }

  rowAt(y) {
    return y < rulerHeight ? undefined : this.rows.find(row => y >= row.y && y < row.y + row.height);
  }

  /** The last bar to start among those under the point, or else the nearest within a few pixels; or null. */
  barAt(x, y) {
    const lane = this.rowAt(y)?.lane;
    if (!lane || x < this.left) return null;
    const time = this.timeAt(x);
    const next = firstAbove(bars.start, time, lane.first, lane.last);
    for (let bar = next - 1; bar >= lane.first && reach[bar] >= time; --bar) {
      if (endOf(bar) >= time) return bar;
    }
    const before = next > lane.first ? time - endOf(next - 1) : Infinity;
    const after = next < lane.last ? bars.start[next] - time : Infinity;
    if (Math.min(before, after) > 3 * this.timePerPixel) return null;
    return before < after ? next - 1 : next;
  }

  select(bar) {
    this.selected = bar;
    showDetails(this);
    this.redraw();
  }

  /** Selects the bar and brings it into view. */
  reveal(bar) {
    this.fold(true, [this.ranks.get(laneOf(bar).rank)]);
    const row = this.rowOf(bar);
    if (row.y < rulerHeight || row.y + row.height > this.scroller.clientHeight)
      this.scroller.scrollTop = row.top - this.scroller.clientHeight / 2;
    if (endOf(bar) < this.from || bars.start[bar] > this.to)
      this.pan(this.x(endOf(bar)) - (this.left + this.right) / 2);
    this.select(bar);
  }

  /** The canvas covers only the visible rows, and a row's `y` is its place there. */
  measure() {
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    this.right = Math.max(this.canvas.clientWidth, this.left + 1);
    const scrolled = Math.round(this.scroller.scrollTop);
    for (const row of this.rows) row.y = row.top - scrolled;
  }

  redraw() {
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    requestAnimationFrame(() => {
      this.isDrawPending = false;
      this.measure();
      paintTimeline(this);
      byId('range').textContent = `${asTime(this.to - this.from)} in view`;
    });
  }
}
