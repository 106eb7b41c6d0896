import type { PlanItem } from "../engine/schema";

const [WIDTH, HEIGHT, ACROSS, DOWN] = [168, 56, 44, 12];

type Props = { items: PlanItem[]; draw(item: PlanItem): React.ReactNode };

/** Each issue stands to the right of all that it waits for. The items come in that order. */
export function PlanGraph({ items, draw }: Props) {
  const filled: number[] = [];
  const places = new Map<string, { column: number; x: number; y: number }>();
  const before = (item: PlanItem) => item.depends_on.flatMap((id) => places.get(id) ?? []);
  for (const item of items) {
    const column = Math.max(0, ...before(item).map((each) => each.column + 1));
    const row = filled[column] ?? 0;
    filled[column] = row + 1;
    places.set(item.id, { column, x: column * (WIDTH + ACROSS), y: row * (HEIGHT + DOWN) });
  }
  const placed = items.flatMap((item) => {
    const place = places.get(item.id);
    return place ? [{ item, ...place }] : [];
  });
  const edges = placed.flatMap(({ item, x, y }) =>
    before(item).map((from) => {
      const [x0, y0, y1] = [from.x + WIDTH, from.y + HEIGHT / 2, y + HEIGHT / 2];
      // One that skips a column runs in the gap under its row, and so behind no other issue.
      const lane = from.y + HEIGHT + DOWN / 2;
      const bend = (a: number, b: number, to: number) =>
        `C${a + ACROSS / 2},${b} ${a + ACROSS / 2},${to} ${a + ACROSS},${to}`;
      const line =
        x - x0 === ACROSS
          ? bend(x0, y0, y1)
          : `${bend(x0, y0, lane)}H${x - ACROSS}${bend(x - ACROSS, lane, y1)}`;
      return `M${x0},${y0}${line}m-5,-4l5,4l-5,4`;
    }),
  );
  const width = filled.length * (WIDTH + ACROSS) - ACROSS;
  const height = Math.max(...filled) * (HEIGHT + DOWN);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <figure className="plan-graph" aria-label="What waits for what" tabIndex={0}>
      <div style={{ width, height }}>
        <svg style={{ width, height }} aria-hidden>
          {edges.map((path) => (
            <path key={path} d={path} />
          ))}
        </svg>
        {placed.map(({ item, x, y }) => (
          <div key={item.id} style={{ left: x, top: y, width: WIDTH, height: HEIGHT }}>
            {draw(item)}
          </div>
        ))}
      </div>
    </figure>
  );
}
