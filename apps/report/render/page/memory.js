// The bytes in each memory of one rank, over the whole trace.

function byteAxis(most) {
  const unit = 1024 ** Math.floor(Math.log2(Math.max(most, 1)) / 10);
  const step = most / unit > 500 ? 256 * unit :
      most / unit < 2            ? unit / 4 :
                                   roundStep(most / unit / 5) * unit;
  const to = Math.max(Math.ceil(most / step), 1) * step;
  return {from: 0, to, ticks: multiples(step, 0, to).map(bytes => [bytes, asBytes(bytes)])};
}

function drawMemory(rank) {
  const canvas = byId('memory');
  const curves = report.memory.filter(curve => curve.rank === rank);
  const length = Math.max(report.length, 1);
  const across = {from: 0, to: length, ticks: timeTicks(0, length, canvas.clientWidth)};
  const plot =
      new Plot(canvas, across, byteAxis(curves.reduce((most, curve) => Math.max(most, curve.peak), 0)));
  const {context} = plot;
  const colour = at => at === 0 ? colours.accent : palette[at % palette.length];
  plot.fill('#2f66b30f', periodStart, periodEnd, 0, plot.up.to);
  curves.forEach((curve, at) => {
    const times = unpack(curve.times), bytes = unpack(curve.bytes);
    context.beginPath();
    times.forEach((time, step) => {
      context.lineTo(plot.x(time), plot.y(bytes[step]));
      context.lineTo(plot.x(times[step + 1] ?? length), plot.y(bytes[step]));
    });
    context.strokeStyle = colour(at);
    context.lineWidth = 1.5;
    context.stroke();
  });
  fillLegend('memory-legend', [
    ...curves.map((curve, at) => [`${texts[curve.name]}, peak ${asBytes(curve.peak)}`, colour(at)]),
    ['judged part', '#2f66b326']
  ]);
}

function showMemory() {
  const choice = byId('memory-rank');
  const ranks = new Set(report.memory.map(curve => curve.rank));
  choice.hidden = ranks.size <= 1;
  if (ranks.size === 0) {
    byId('memory').hidden = true;
    byId('memory-legend').append(element('p', 'muted', 'The trace has no figures on memory.'));
    return;
  }
  const fullest = report.memory.reduce((most, curve) => curve.peak > most.peak ? curve : most).rank;
  for (const rank of ranks)
    choice.add(new Option(`Rank ${rank}${rank === fullest ? ' (fullest)' : ''}`, rank));
  choice.value = fullest;
  const draw = () => drawMemory(Number(choice.value));
  choice.addEventListener('change', draw);
  keepDrawn(draw);
}
