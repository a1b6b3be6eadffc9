// The models' predictions against the measured times.

function showKernelTable() {
  for (const kernel of summary.kernels.slice(0, 200)) {
    const isPredicted = kernel.median_error !== null;
    const rate = kernel.flops / (kernel.tasks * kernel.mean_seconds) / 1e9;
    const cells = [
      kernel.hardware,
      asCount(kernel.tasks),
      rate > 0 && rate < Infinity && asCount(Number(rate.toPrecision(3))),
      asTime(kernel.mean_seconds * second),
      isPredicted && asTime(kernel.mean_predicted_seconds * second),
      isPredicted && asPercent(kernel.median_error),
      isPredicted && asPercent(kernel.calibrated_tasks / kernel.tasks),
    ];
    byId('kernels').append(element(
        'tr', '', element('td', '', swatch(codeletColour(kernel.codelet)), kernel.codelet),
        ...cells.map(text => element('td', '', text || '\u2013'))));
  }
}

/** An even sample of the judged tasks that have a prediction, with the logarithms of their times. */
function samplePredictions(most) {
  const {kind, start, length, predicted, sharedTime, failure} = bars;
  const eligible = [];
  for (let bar = 0; bar < barCount; ++bar) {
    const isJudged = start[bar] < periodEnd && start[bar] + length[bar] > periodStart;
    if (kind[bar] === Kind.task && isJudged && predicted[bar] > 0 && length[bar] > sharedTime[bar] &&
        !failure[bar])
      eligible.push(bar);
  }
  const count = Math.min(most, eligible.length);
  const points = Array.from({length: count}, (_, at) => {
    const bar = eligible[Math.floor(at * eligible.length / count)];
    return {bar, measured: Math.log10(length[bar] - sharedTime[bar]), predicted: Math.log10(predicted[bar])};
  });
  return {points, total: eligible.length};
}

function drawPredictions(points) {
  const powers = points.flatMap(point => [point.measured, point.predicted]);
  const from = Math.floor(Math.min(...powers) - 0.05), to = Math.ceil(Math.max(...powers) + 0.05);
  const ticks = multiples(Math.ceil((to - from) / 5), from, to).map(power => [power, asTime(10 ** power)]);
  const axis = title => ({from, to, ticks, title});
  const plot = new Plot(byId('predictions'), axis('measured'), axis('predicted'));
  const {context} = plot;
  context.strokeStyle = colours.neutral;
  context.moveTo(plot.x(from), plot.y(from));
  context.lineTo(plot.x(to), plot.y(to));
  context.stroke();
  context.globalAlpha = 0.7;
  for (const {bar, measured, predicted} of points) {
    context.fillStyle = context.strokeStyle = barColour(bar);
    context.beginPath();
    context.arc(plot.x(measured), plot.y(predicted), 2.5, 0, 2 * Math.PI);
    if (bars.calibrated[bar]) context.fill();
    else context.stroke();
  }
}

function showKernels() {
  showKernelTable();
  const {points, total} = samplePredictions(4000);
  byId('predictions').hidden = total === 0;
  if (total === 0) {
    byId('predictions-note').textContent = 'No task had a prediction.';
    return;
  }
  const shown = points.length < total ? `${asCount(points.length)} of ` : '';
  byId('predictions-note').textContent =
      `${shown}${counted(total, 'task')}. A hollow point is a prediction that rested on no measurement.`;
  keepDrawn(() => drawPredictions(points));
}
