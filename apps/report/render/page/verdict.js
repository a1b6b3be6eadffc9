function showVerdict() {
  const {figures} = summary;
  document.title = `${report.title} - Orrery report`;
  byId('title').textContent = report.title;
  byId('machine').textContent = [
    counted(summary.ranks, 'rank'), counted(summary.workers, 'worker'),
    summary.span === null ? 'judging the whole run' : `judging the span '${summary.span}'`
  ].join(' \u00b7 ');

  byId('verdict').classList.toggle('healthy', summary.verdict === 'none' && figures.tasks > 0);
  byId('headline').textContent = summary.headline;
  byId('evidence').textContent = summary.evidence.join(' ');
  byId('notes').append(...summary.notes.map(note => element('li', '', note)));
  byId('advice').append(...summary.advice.map(advice => element('li', '', advice)));
  byId('advice-box').hidden = summary.advice.length === 0;
  byId('figures').append(...facts([
    [summary.simulated ? 'Simulated time' : 'Time', asTime(summary.seconds * second)],
    ['Workers busy', asPercent(figures.busy)],
    ['Tasks', asCount(figures.tasks)],
    ['Rate', figures.flops > 0 && summary.seconds > 0 && `${asFlops(figures.flops / summary.seconds)}/s`],
    ['Between ranks', figures.messages > 0 && asBytes(figures.message_bytes)],
    ['Copied', figures.copies > 0 && asBytes(figures.copy_bytes)],
  ]));
}

function showBounds() {
  const share = seconds => summary.seconds > 0 ? seconds / summary.seconds : 0;
  addMeter('bounds', summary.simulated ? 'Simulated run' : 'This run', share(summary.seconds), colours.ink);
  addMeter('bounds', 'Area bound', share(summary.bounds.area), colours.accent);
  addMeter('bounds', 'Critical path', share(summary.bounds['critical path']), colours.path);
}
