// Canvases, and plots with two axes.

/** Clears the canvas, and gives a context that counts in CSS pixels. */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

function fillBox(context, colour, x, y, width, height) {
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
}

function writeText(context, colour, text, x, y, align = 'left') {
  context.fillStyle = colour;
  context.textAlign = align;
  context.fillText(text, x, y);
}

/** The least of 1, 2 or 5 times a power of ten that is at least `rough`, and at least 1. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(Math.max(rough, 1)));
  return power * ([1, 2, 5].find(factor => power * factor >= rough) ?? 10);
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({length: Math.floor(to / step) - first + 1}, (_, at) => (first + at) * step);
}

/** Pairs of a time and its label. Labels count from the start of the judged part. */
function timeTicks(from, to, pixels) {
  const step = roundStep((to - from) * 100 / Math.max(pixels, 100));
  const largest = Math.max(periodStart - from, to - periodStart);
  return multiples(step, from - periodStart, to - periodStart)
      .map(time => [periodStart + time, asMoment(time, step, largest)]);
}

/** An axis is {from, to, ticks, title}, where the ticks are pairs of a value and its label. */
class Plot {
  constructor(canvas, across, up, square = false) {
    Object.assign(this, {across, up, context: freshContext(canvas), left: up.title ? 72 : 58, top: 8});
    this.height = canvas.clientHeight - this.top - (across.title ? 38 : 24);
    this.width = Math.min(canvas.clientWidth - this.left - 22, square ? 1.4 * this.height : Infinity);
    this.drawAxes();
  }

  x(value) {
    return this.left + this.width * (value - this.across.from) / (this.across.to - this.across.from);
  }

  y(value) {
    return this.top + this.height * (this.up.to - value) / (this.up.to - this.up.from);
  }

  /** The values at a point of the canvas, or null outside the axes. */
  valuesAt(x, y) {
    const right = (x - this.left) / this.width, down = (y - this.top) / this.height;
    if (right < 0 || right >= 1 || down < 0 || down >= 1) return null;
    const {across, up} = this;
    return [across.from + right * (across.to - across.from), up.to - down * (up.to - up.from)];
  }

  /** On whole pixels, so that neighbours leave no seam. */
  fill(colour, fromX, toX, fromY, toY) {
    const [left, right, low, high] = [this.x(fromX), this.x(toX), this.y(fromY), this.y(toY)].map(Math.round);
    fillBox(this.context, colour, left, low, right - left, high - low);
  }

  drawAxes() {
    const {context, left, top, width, height} = this;
    for (const [value, label] of this.up.ticks) {
      fillBox(context, colours.line, left, Math.round(this.y(value)), width, 1);
      writeText(context, colours.muted, label, left - 6, this.y(value), 'right');
    }
    for (const [value, label] of this.across.ticks) {
      fillBox(context, colours.neutral, Math.round(this.x(value)), top + height, 1, 4);
      writeText(context, colours.muted, label, this.x(value), top + height + 13, 'center');
    }
    writeText(context, colours.muted, this.across.title ?? '', left + width / 2, top + height + 30, 'center');
    context.save();
    context.rotate(-Math.PI / 2);
    writeText(context, colours.muted, this.up.title ?? '', -(top + height / 2), 8, 'center');
    context.restore();
  }
}

/** Rank r lies between r and r + 1. */
function rankAxis(title, mostTicks) {
  const ranks = multiples(roundStep(summary.ranks / mostTicks), 0, summary.ranks - 1);
  return {from: 0, to: summary.ranks, title, ticks: ranks.map(rank => [rank + 0.5, `${rank}`])};
}

/** Neighbouring ranks are shown together when there are more than `most`. */
function rankGroups(most) {
  const size = Math.ceil(summary.ranks / most);
  const first = group => group * size;
  const end = group => Math.min(first(group + 1), summary.ranks);
  const name = group => size === 1 ? `rank ${group}` : `ranks ${first(group)} to ${end(group) - 1}`;
  return {
    size,
    count: Math.ceil(summary.ranks / size),
    of: rank => Math.floor(rank / size),
    first,
    end,
    name
  };
}
