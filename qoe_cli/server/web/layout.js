// Fitting a trial into the window.

const GAP = 8, BETWEEN = 16, BORDERS = 4, KEY = 16, LARGEST_SIDE = 340; // in pixels, as in page.css
const LARGEST_FONT = 26, SMALLEST_FONT = 7, FONT_TO_BREAK_WORDS = 12;

// Every stimulus gets the same square: the largest with which all fit, above or beside the options.
export function layOut(board, above, options, perOption) {
  const [width, height, count] = [board.clientWidth, board.clientHeight, options.children.length];
  const side = (room, boxes, cells) => (room - boxes * BORDERS - Math.max(boxes - 1, 0) * GAP) / (cells || 1e-9);
  const tops = above.children.length;
  const layouts = [];
  for (let columns = count || 1; columns >= 1; columns--) {
    const rows = Math.ceil(count / columns), extra = tops && count ? BETWEEN : 0;
    const keys = count && options.firstChild.dataset.key ? rows * KEY : 0;
    const across = count ? side(width, columns, columns * perOption) : Infinity;
    layouts.push({ columns, wide: false, side: Math.min(across, side(width, tops, tops), side(height - extra - keys, rows + !!tops, rows + !!tops)) });
    if (tops === 1 && count > 2) {
      layouts.push({ columns, wide: true, side: Math.min(side(width - extra, columns + 1, columns * perOption + 1), side(height - keys, rows, rows)) });
    }
  }
  // Two options stay left and right, and three make a row or a column, so that none stands apart.
  const allowed = layouts.filter(({ columns }) => count > 3 || columns === (count || 1) || (columns === 1 && (perOption > 1 || !tops)));
  const best = allowed.reduce((one, other) => (Math.min(other.side, LARGEST_SIDE) > Math.min(one.side, LARGEST_SIDE) ? other : one));
  const size = Math.floor(Math.min(best.side, LARGEST_SIDE));
  board.classList.toggle("wide", best.wide);
  board.style.setProperty("--side", `${size}px`);
  if (count === 2) [...options.children].forEach((each, place) => (each.dataset.key = (best.columns === 2 ? "←→" : "↑↓")[place]));
  options.style.width = `${best.columns * (size * perOption + BORDERS + GAP) - GAP}px`;

  const words = [...board.querySelectorAll(".stimulus > span")];
  const overflows = (word) => word.scrollWidth > size - BORDERS + 1 || word.offsetHeight > size - BORDERS;
  for (let font = LARGEST_FONT; font >= SMALLEST_FONT; font--) {
    board.style.setProperty("--font", `${font}px`);
    board.classList.toggle("breaks", font <= FONT_TO_BREAK_WORDS);
    if (!words.some(overflows)) break;
  }
}
