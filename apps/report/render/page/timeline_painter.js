// Draws the timeline: its rows, the critical path, the selection and the ruler.

function paintRow(context, timeline, row) {
  if (row.lane) return paintLane(context, timeline, row);
  fillBox(context, colours.wash, 0, row.y, timeline.right, row.height);
  paintLoad(context, timeline, row);
  fillBox(context, colours.line, 0, row.y, timeline.right, 1);
}

function paintLabel(context, timeline, row) {
  const middle = row.y + row.height / 2 + 0.5;
  fillBox(context, row.lane ? '#fff' : colours.wash, 0, row.y + 1, timeline.left, row.height - 1);
  if (row.lane) return writeText(context, colours.muted, row.lane.label, 22, middle);
  writeText(context, colours.muted, row.rank.open ? '\u25be' : '\u25b8', 8, middle);
  context.font = `bold ${context.font}`;
  writeText(context, colours.ink, `Rank ${row.rank.number}`, 22, middle);
  context.font = context.font.replace('bold ', '');
}

function outline(context, timeline, bar) {
  const row = timeline.rowOf(bar);
  const left = Math.max(timeline.x(bars.start[bar]), -4);
  const right = Math.min(timeline.x(endOf(bar)), timeline.right + 4);
  if (right >= left) context.rect(left, row.y + 1, Math.max(right - left, 0.5), row.height - 2);
  return {left, right, middle: row.y + row.height / 2};
}

const pathStarts = criticalPath.map(bar => bars.start[bar]);

/** Where the path has several tasks in a few pixels, one of them stands for all. */
function paintCriticalPath(context, timeline) {
  const links = new Path2D();
  let at = Math.max(firstAbove(pathStarts, timeline.from, 0, pathStarts.length) - 1, 0);
  context.beginPath();
  for (let last = null; at < criticalPath.length && !(last?.left > timeline.right);) {
    const box = outline(context, timeline, criticalPath[at]);
    if (last) {
      links.moveTo(last.right, last.middle);
      links.lineTo(box.left, box.middle);
    }
    last = box;
    const skipTo = pathStarts[at] + 4 * timeline.timePerPixel;
    at = Math.max(at + 1, firstAbove(pathStarts, skipTo, at, pathStarts.length) - 1);
  }
  context.strokeStyle = colours.path;
  context.lineWidth = 1.5;
  context.stroke();
  context.lineWidth = 1;
  context.globalAlpha = 0.55;
  context.stroke(links);
  context.globalAlpha = 1;
}

/** Fades what lies outside the judged part. */
function paintVeil(context, timeline, height) {
  const [start, end] = report.period.map(time => clamp(timeline.x(time), timeline.left, timeline.right));
  fillBox(context, '#ffffff99', timeline.left, 0, start - timeline.left, height);
  fillBox(context, '#ffffff99', end, 0, timeline.right - end, height);
}

function paintTimeline(timeline) {
  const context = freshContext(timeline.canvas);
  const height = timeline.canvas.clientHeight;
  const rows = timeline.rows.filter(row => row.y + row.height > 0 && row.y < height);
  const ticks = timeTicks(timeline.from, timeline.to, timeline.right - timeline.left);

  for (const [time] of ticks) fillBox(context, '#edf0f4', Math.round(timeline.x(time)), 0, 1, height);
  for (const row of rows) paintRow(context, timeline, row);
  paintVeil(context, timeline, height);
  if (byId('show-path').checked) paintCriticalPath(context, timeline);
  if (timeline.selected !== null) {
    context.beginPath();
    outline(context, timeline, timeline.selected);
    context.strokeStyle = colours.ink;
    context.lineWidth = 2.5;
    context.stroke();
  }

  context.save();
  context.beginPath();
  context.rect(0, 0, timeline.left, height);
  context.clip();
  fillBox(context, '#fff', 0, 0, timeline.left, height);
  for (const row of rows) paintLabel(context, timeline, row);
  context.restore();

  fillBox(context, '#fff', 0, 0, timeline.right, rulerHeight);
  for (const [time, label] of ticks) {
    const x = Math.round(timeline.x(time));
    fillBox(context, colours.neutral, x, rulerHeight - 14, 1, 14);
    if (x + 4 + context.measureText(label).width < timeline.right)
      writeText(context, colours.muted, label, x + 4, rulerHeight - 9);
  }
}
