// What is said about one bar.

const kindNames = ['Task', 'Task of the runtime', 'Parallel task', 'Message for', 'Copy', 'Wait', 'Mark'];

function taskFacts(bar) {
  const cost = bars.length[bar] - bars.sharedTime[bar];
  const flops = bars.flops[bar];
  const basis = bars.calibrated[bar] ? '' : ' (a guess)';
  return [
    ['Device time', bars.sharedTime[bar] !== 0 && asTime(cost)],
    ['Predicted', bars.predicted[bar] > 0 && asTime(bars.predicted[bar]) + basis],
    ['Rate', flops > 0 && cost > 0 && `${asFlops(flops * second / cost)}/s`],
    ['Submitted', `${asTime(Math.max(bars.age[bar], 0))} before`],
    ['Ready', `${asTime(Math.max(bars.queued[bar], 0))} before`],
    ['Priority', bars.priority[bar] !== 0 && `${bars.priority[bar]}`],
    ['Cores', bars.width[bar] > 1 && `${bars.width[bar]}`],
    ['Critical path', criticalPath.includes(bar) && 'on it'],
  ];
}

function barFacts(bar) {
  const kind = bars.kind[bar];
  const lane = laneOf(bar);
  return [
    [kindNames[kind], texts[bars.name[bar]] || '(no name)'],
    ['Id', kind <= Kind.message && `${bars.id[bar]}`],
    ['Source', texts[bars.source[bar]]],
    ['Failed', texts[bars.failure[bar]]],
    ['Where', `rank ${lane.rank}, ${lane.label}`],
    ['From', kind === Kind.message && `rank ${bars.peer[bar]}`],
    ['Size', bars.bytes[bar] > 0 && asBytes(bars.bytes[bar])],
    ['Start', asMoment(bars.start[bar] - periodStart, Math.max(bars.length[bar] / 100, 1))],
    ['Length', asTime(bars.length[bar])],
    ...(kind <= Kind.crew ? taskFacts(bar) : []),
  ];
}

function showDetails(timeline) {
  const bar = timeline.selected;
  if (bar === null) {
    const help = 'Click a bar for its details, or a rank to fold it. Drag to pan. To zoom, double-click, ' +
        'or hold Ctrl and turn the wheel. A rank\'s grey band shows how busy it is.';
    return byId('details').replaceChildren(element('span', 'muted', help));
  }
  byId('details').replaceChildren(element('dl', '', ...facts(barFacts(bar))));
  const input = bars.input[bar];
  if (input < 0) return;
  const button = element('button', '', 'Go to its last input');
  button.addEventListener('click', () => timeline.reveal(input));
  byId('details').append(button);
}
