// Where the workers' time went.

const useStyles = {
  'tasks': ['Running tasks', '#cdd6e2'],
  'chores': ['Tasks of the runtime', '#8793a3'],
  'dependencies': ['Dependencies', '#d4566a', 'The remaining tasks depended on those running'],
  'load imbalance': ['Load imbalance', '#f0ac57', 'Other workers had more to do'],
  'slow rank': ['A slow rank', '#d9822b', 'One rank took longer than the others for the same work'],
  'shared cores': ['Shared cores', '#b5524a', 'A worker had a task, but no core to run it on'],
  'network': ['Network', '#44709d', 'Data was on its way between ranks'],
  'device copies': ['Device copies', '#3f9190', 'Data was being copied between memories'],
  'eviction': ['Eviction', '#6cb5a0', 'Evicted data was being copied to a device again'],
  'spilling': ['Spilling', '#7d9a4e', 'Data was being written to disk or read back'],
  'submission': ['Submission', '#a98bd3', 'The program had not yet submitted the next tasks'],
  'set-up': ['Set-up', '#7a62b0', 'The program was working outside tasks'],
  'overhead': ['Overhead', '#b08d6e', 'The runtime was submitting and starting small tasks'],
};
const uses = report.use.names.map(name => {
  const [label, colour, explanation] = useStyles[name];
  return {label, colour, explanation, isIdle: name in summary.idle};
});

function showIdleTime() {
  uses.forEach((use, at) => {
    if (use.isIdle && report.use.shares[at] > 0)
      addMeter('idle', use.label, report.use.shares[at], use.colour, use.explanation);
  });
}

function showTimeByRank() {
  byId('by-rank-box').hidden = report.use.ranks.length <= 1;
  if (byId('by-rank-box').hidden) return;
  const groups = rankGroups(256);
  const members = Array.from({length: groups.count}, () => []);
  for (const {rank, shares} of report.use.ranks) members[groups.of(rank)].push(shares);
  const means = members.map(
      ranks => uses.map((_, at) => ranks.reduce((sum, shares) => sum + shares[at] / ranks.length, 0)));

  let plot;
  keepDrawn(() => {
    const up = {from: 0, to: 1, ticks: [0, 0.5, 1].map(share => [share, asPercent(share)])};
    plot = new Plot(byId('by-rank'), rankAxis('rank', 16), up);
    const gap = groups.count <= 64 ? 0.08 : 0;
    means.forEach((shares, group) => {
      let below = 0;
      shares.forEach((share, at) => {
        plot.fill(uses[at].colour, groups.first(group) + gap, groups.end(group) - gap, below, below + share);
        below += share;
      });
    });
  });
  const shown = uses.filter((_, at) => report.use.shares[at] > 0);
  fillLegend('by-rank-legend', shown.map(use => [use.label, use.colour]));
  addTooltip(byId('by-rank'), (x, y) => {
    const values = plot.valuesAt(x, y);
    if (!values) return '';
    const group = groups.of(values[0]);
    const lines = means[group].map((share, at) => share >= 0.005 && `${uses[at].label}: ${asPercent(share)}`);
    return [groups.name(group), ...lines.filter(Boolean)].join('\n');
  });
}
