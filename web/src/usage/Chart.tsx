import { useState } from "react";
import { hueOf } from "../ui/marks";

export type Bar = { label: string; parts: number[] };

type Props = { title: string; series: string[]; bars: Bar[]; format(value: number): string };

const LABELS_SHOWN = 7;

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** A round number that holds it, and whose half is round too. */
function ceiling(value: number) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([2, 4, 6, 8].find((each) => each * unit >= value) ?? 10);
}

/** Stacked bars. The legend gives the totals, or the figures of the bar that is pointed at. */
export function Chart({ title, series, bars, format }: Props) {
  const [pointed, setPointed] = useState<Bar | null>(null);
  const top = ceiling(Math.max(...bars.map((bar) => sum(bar.parts))));
  const every = Math.ceil(bars.length / LABELS_SHOWN);
  const figure = (index: number) =>
    sum((pointed ? [pointed] : bars).map((bar) => bar.parts[index] ?? 0));
  return (
    <figure className="chart">
      <figcaption>
        <b className="grow">
          {title} <span className="muted count">{pointed?.label}</span>
        </b>
        {series.map((name, index) => (
          <span key={name} className="legend">
            <i style={hueOf(name)} /> {name} <span className="muted">{format(figure(index))}</span>
          </span>
        ))}
      </figcaption>
      <div className="plot" onPointerLeave={() => setPointed(null)}>
        {[1, 0.5, 0].map((share) => (
          <span key={share} className="rule" style={{ bottom: `${share * 100}%` }} aria-hidden>
            <span>{format(top * share)}</span>
          </span>
        ))}
        {bars.map((bar, at) => (
          <div
            key={at}
            className="bar"
            role="img"
            aria-label={`${bar.label}: ${format(sum(bar.parts))}`}
            onPointerEnter={() => setPointed(bar)}
          >
            {bar.parts.map(
              (value, index) =>
                value > 0 && (
                  <i
                    key={index}
                    style={{ height: `${(100 * value) / top}%`, ...hueOf(series[index] ?? "") }}
                  />
                ),
            )}
            {(bars.length - 1 - at) % every === 0 && <span className="tick">{bar.label}</span>}
          </div>
        ))}
      </div>
    </figure>
  );
}
