// Draws one row of the timeline. The work grows with its pixels, not with its bars.

const kindColours = {
  [Kind.chore]: '#8793a3',
  [Kind.message]: '#44709d',
  [Kind.copy]: '#3f9190',
  [Kind.wait]: '#d5dae2',
  [Kind.mark]: '#e9dfc4',
};
const textColours = texts.map(codeletColour);

function barColour(bar) {
  return bars.failure[bar] ? colours.ink : kindColours[bars.kind[bar]] ?? textColours[bars.name[bar]];
}

function paintBar(context, view, bar, row) {
  const left = Math.max(view.x(bars.start[bar]), view.left);
  const width = Math.min(view.x(endOf(bar)), view.right) - left;
  if (width < 0) return;
  fillBox(context, barColour(bar), left, row.y + 1, width > 4 ? width - 0.7 : width, row.height - 2);
  if (width < 36) return;
  const isDark = bars.failure[bar] || bars.kind[bar] === Kind.message || bars.kind[bar] === Kind.copy;
  const name = texts[bars.name[bar]];
  if (context.measureText(name).width + 8 < width)
    writeText(context, isDark ? '#fff' : colours.ink, name, left + 4, row.y + row.height / 2 + 0.5);
}

/** Bars that share a pixel become one stripe, as strong as they are dense. */
function paintLane(context, view, row) {
  const {lane} = row;
  const {start, length} = bars;
  const pixel = view.timePerPixel;
  let bar = firstAbove(reach, view.from - pixel, lane.first, lane.last);
  while (bar < lane.last && start[bar] <= view.to) {
    const x = Math.floor(view.x(start[bar]));
    const pixelEnd = view.timeAt(x + 1);
    const next = Math.max(firstAbove(start, pixelEnd, bar, lane.last), bar + 1);
    if (x >= view.left && length[bar] < pixel) {
      const density = (coveredBefore(lane, pixelEnd) - coveredBefore(lane, pixelEnd - pixel)) / pixel;
      const isMark = bars.kind[bar] === Kind.mark;
      context.globalAlpha = isMark ? 1 : clamp(density, 0.3, 1);
      fillBox(
          context, isMark ? colours.ink : barColour((bar + next - 1) >>> 1), x, row.y + 1, 1, row.height - 2);
      context.globalAlpha = 1;
    }
    // Of the bars that start in this pixel, only the one that reaches furthest shows beyond it.
    const furthest = Math.min(firstAbove(reach, reach[next - 1] - 0.5, bar, next), next - 1);
    if (length[furthest] >= pixel) paintBar(context, view, furthest, row);
    if (furthest !== next - 1 && length[next - 1] >= pixel) paintBar(context, view, next - 1, row);
    bar = next;
  }
}

/** How busy a rank's workers are, by their weights. Of a device's streams, the busiest counts. */
function paintLoad(context, view, row) {
  const step = 2;
  const loads = new Float64Array(Math.ceil((view.right - view.left) / step));
  const total = row.rank.workers.reduce((sum, streams) => sum + streams[0].weight, 0);
  for (const streams of row.rank.workers) {
    const weight = total > 0 ? streams[0].weight / total : 1 / row.rank.workers.length;
    const before = streams.map(lane => coveredBefore(lane, view.from));
    for (let column = 0; column < loads.length; ++column) {
      const time = view.timeAt(view.left + (column + 1) * step);
      let busy = 0;
      for (let stream = 0; stream < streams.length; ++stream) {
        const upToNow = coveredBefore(streams[stream], time);
        busy = Math.max(busy, upToNow - before[stream]);
        before[stream] = upToNow;
      }
      loads[column] += weight * busy / (step * view.timePerPixel);
    }
  }
  context.fillStyle = '#b4c0d0';
  loads.forEach((load, column) => {
    if (load > 0)
      context.fillRect(view.left + column * step, row.y + row.height, step, -load * (row.height - 3));
  });
}
