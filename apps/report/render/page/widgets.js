// Parts of the document. Text only ever enters it as text nodes, so no name from a trace can become markup.

const colours = {
  ink: '#1c2430',
  muted: '#5f6b7a',
  line: '#dde2e9',
  wash: '#f4f6f9',
  accent: '#2f66b3',
  neutral: '#a9b4c2',
  path: '#c4122f',
};
const palette = [
  '#6b9bd8', '#f0ac57', '#6dbb8f', '#a98bd3', '#5cbfc9', '#d9c752', '#e08fbb', '#b08d6e', '#9ac45e', '#8189c9'
];

const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function swatch(colour) {
  const node = element('span', 'swatch');
  node.style.background = colour;
  return node;
}

function fillLegend(id, entries) {
  byId(id).replaceChildren(...entries.map(([label, colour]) => element('span', '', swatch(colour), label)));
}

/** The members of a description list. A fact with no value is left out. */
function facts(pairs) {
  return pairs.filter(([, value]) => value)
      .map(([name, value]) => element('div', '', element('dt', '', name), element('dd', '', value)));
}

/** Adds a row that shows a share of the judged time. */
function addMeter(id, label, share, colour, explanation = '') {
  const fill = element('div', '');
  fill.style.width = `${100 * share}%`;
  fill.style.background = colour;
  const name = element('span', '', label);
  name.title = explanation;
  byId(id).append(
      name, element('div', 'track', fill), element('span', 'value', asTime(share * summary.seconds * second)),
      element('span', 'value muted', asPercent(share)));
}

/** `describe(x, y)` gives the text for a point of the canvas, or nothing. */
function addTooltip(canvas, describe) {
  const tooltip = byId('tooltip');
  canvas.addEventListener('pointerleave', () => tooltip.hidden = true);
  canvas.addEventListener('pointermove', event => {
    const text = event.buttons === 0 && describe(event.offsetX, event.offsetY);
    tooltip.hidden = !text;
    if (!text) return;
    tooltip.textContent = text;
    tooltip.style.left = '0';
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
  });
}

/** Calls `draw` now, and whenever the window changes size. */
function keepDrawn(draw) {
  draw();
  addEventListener('resize', draw);
}

/** The codelets that take the most time get the palette's colours first. */
const codelets = [...new Set(summary.kernels.map(kernel => kernel.codelet))].slice(0, palette.length);
const codeletColour = name => palette[codelets.indexOf(name)] ?? '#c3b8aa';
