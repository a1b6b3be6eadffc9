// Connects the pointer, the keyboard and the buttons to the timeline.

function connectPointer(timeline) {
  const {canvas} = timeline;
  let drag = null;
  canvas.addEventListener('pointerdown', event => {
    if (event.button !== 0) return;
    drag = {x: event.clientX, y: event.clientY, hasMoved: false};
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', event => {
    if (!drag || (!drag.hasMoved && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < 4)) return;
    timeline.pan(drag.x - event.clientX);
    timeline.scroller.scrollTop += drag.y - event.clientY;
    drag = {x: event.clientX, y: event.clientY, hasMoved: true};
  });
  canvas.addEventListener('pointercancel', () => drag = null);
  canvas.addEventListener('pointerup', event => {
    const isClick = drag && !drag.hasMoved;
    drag = null;
    if (!isClick) return;
    const row = timeline.rowAt(event.offsetY);
    if (row && !row.lane) timeline.fold(!row.rank.open, [row.rank]);
    else timeline.select(timeline.barAt(event.offsetX, event.offsetY));
  });
  canvas.addEventListener('dblclick', event => timeline.zoom(3, timeline.timeAt(event.offsetX)));
  canvas.addEventListener('wheel', event => {
    // A plain turn of the wheel is left to scroll the rows and the page.
    if (event.ctrlKey || event.metaKey)
      timeline.zoom(2 ** (-clamp(event.deltaY, -50, 50) / 100), timeline.timeAt(event.offsetX));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      timeline.pan(event.deltaX || event.deltaY);
    else return;
    event.preventDefault();
  }, {passive: false});

  addTooltip(canvas, (x, y) => {
    const bar = timeline.barAt(x, y);
    if (bar !== null) return `${texts[bars.name[bar]]}\n${asTime(bars.length[bar])}`;
    const row = timeline.rowAt(y);
    const rank = row && !row.lane && report.ranks[row.rank.number];
    return rank && `Rank ${row.rank.number} on ${texts[rank.host]}, policy ${texts[rank.policy]}`;
  });
}

function connectKeys(timeline) {
  const actions = new Map([
    ['+', () => timeline.zoom(2)],
    ['=', () => timeline.zoom(2)],
    ['-', () => timeline.zoom(1 / 2)],
    ['0', () => timeline.fit(periodStart, periodEnd)],
    ['ArrowLeft', () => timeline.pan(-100)],
    ['ArrowRight', () => timeline.pan(100)],
    ['Escape', () => timeline.select(null)],
  ]);
  timeline.scroller.addEventListener('keydown', event => {
    if (!actions.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    actions.get(event.key)();
    event.preventDefault();
  });
}

function connectToolbar(timeline) {
  const onClick = (id, action) => byId(id).addEventListener('click', action);
  onClick('zoom-in', () => timeline.zoom(2));
  onClick('zoom-out', () => timeline.zoom(1 / 2));
  onClick('fit-period', () => timeline.fit(periodStart, periodEnd));
  onClick('fit-all', () => timeline.fit(0, report.length));
  onClick('fold', () => timeline.fold(timeline.rows.length === timeline.ranks.size));
  onClick('show-path', () => timeline.redraw());

  byId('fold').hidden = timeline.ranks.size <= 1;
  byId('rank-box').hidden = timeline.ranks.size <= 4;
  byId('go-to-rank').max = summary.ranks - 1;
  byId('go-to-rank').addEventListener('change', event => {
    const rank = timeline.ranks.get(event.target.valueAsNumber);
    if (!rank) return;
    timeline.fold(true, [rank]);
    timeline.scroller.scrollTop = rank.row.top - rulerHeight;
  });
}

function showTimeline() {
  const timeline = new Timeline();
  connectPointer(timeline);
  connectKeys(timeline);
  connectToolbar(timeline);
  timeline.scroller.addEventListener('scroll', () => timeline.redraw());
  keepDrawn(() => timeline.redraw());
  showDetails(timeline);
  fillLegend('codelets', [
    ...codelets.map(name => [name, codeletColour(name)]),
    ...(bars.kind.includes(Kind.chore) ? [['tasks of the runtime', kindColours[Kind.chore]]] : []),
    ...(bars.failure.some(Boolean) ? [['failed', colours.ink]] : []),
  ]);
  return timeline;
}
