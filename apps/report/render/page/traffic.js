// The bytes from each rank to each other, as a matrix.

function trafficCells(groups) {
  const [from, to, messages, bytes] =
      ['from', 'to', 'messages', 'bytes'].map(key => unpack(report.traffic[key]));
  const cells = new Map();
  for (let link = 0; link < from.length; ++link) {
    const row = groups.of(from[link]), column = groups.of(to[link]);
    const key = row * groups.count + column;
    if (!cells.has(key)) cells.set(key, {row, column, messages: 0, bytes: 0});
    cells.get(key).messages += messages[link];
    cells.get(key).bytes += bytes[link];
  }
  return cells;
}

function drawTraffic(groups, cells, most) {
  const senders = {...rankAxis('from rank', 8), from: summary.ranks, to: 0};
  const plot = new Plot(byId('traffic'), rankAxis('to rank', 8), senders, true);
  plot.fill(colours.wash, 0, summary.ranks, 0, summary.ranks);
  const gap = groups.count <= 16 ? 0.02 : 0;
  for (const {row, column, bytes} of cells.values()) {
    const share = bytes / Math.max(most, 1);
    plot.fill(
        `hsl(215 58% ${88 - 58 * share}%)`, groups.first(column) + gap, groups.end(column) - gap,
        groups.first(row) + gap, groups.end(row) - gap);
    if (groups.count > 6) continue;
    const colour = share > 0.5 ? '#fff' : colours.ink;
    writeText(plot.context, colour, asBytes(bytes), plot.x(column + 0.5), plot.y(row + 0.5), 'center');
  }
  return plot;
}

function showTraffic() {
  const {figures} = summary;
  if (figures.messages === 0) {
    byId('traffic').hidden = true;
    byId('traffic-note').textContent = 'No data travelled between ranks.';
    return;
  }
  const groups = rankGroups(128);
  const cells = trafficCells(groups);
  const most = [...cells.values()].reduce((largest, cell) => Math.max(largest, cell.bytes), 0);
  const grouping = groups.size > 1 ? ` A cell joins ${groups.size} ranks each way.` : '';
  byId('traffic-note').textContent = `${counted(figures.messages, 'message')} carried ` +
      `${asBytes(figures.message_bytes)}. The darkest cell is ${asBytes(most)}.${grouping}`;

  let plot;
  keepDrawn(() => plot = drawTraffic(groups, cells, most));
  addTooltip(byId('traffic'), (x, y) => {
    const values = plot.valuesAt(x, y);
    const cell = values && cells.get(groups.of(values[1]) * groups.count + groups.of(values[0]));
    if (!cell) return '';
    return `From ${groups.name(cell.row)} to ${groups.name(cell.column)}\n` +
        `${asBytes(cell.bytes)} in ${counted(cell.messages, 'message')}`;
  });
}
