import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef } from "react";
import { moveCursor } from "../lib/lists";

/** A line of a list: a heading, or something to select. */
export type Line<T> = { heading: ReactNode; value?: undefined } | { value: T };

type Props<T> = {
  label: string;
  className: string;
  lines: Line<T>[];
  headingHeight: number;
  rowHeight: number;
  rowClassName: string;
  isSelected: (value: T) => boolean;
  onSelect: (value: T) => void;
  children: (value: T) => ReactNode;
};

/** A list box that draws only the lines in sight. The arrow keys move its selection. */
export function VirtualList<T>({
  label,
  className,
  lines,
  headingHeight,
  rowHeight,
  rowClassName,
  isSelected,
  onSelect,
  children,
}: Props<T>) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  // A new key function makes the virtualizer measure again, which new lines call for.
  const measures = useMemo(
    () => ({
      count: lines.length,
      getItemKey: (index: number) => index,
      estimateSize: (index: number) => (lines[index]?.value === undefined ? headingHeight : rowHeight),
    }),
    [lines, headingHeight, rowHeight],
  );
  const virtualizer = useVirtualizer({
    ...measures,
    getScrollElement: () => scroller.current,
    overscan: 4,
    scrollPaddingStart: headingHeight,
  });
  const selected = lines.findIndex(({ value }) => value !== undefined && isSelected(value));
  useEffect(() => {
    if (selected >= 0) virtualizer.scrollToIndex(selected);
  }, [selected, virtualizer]);

  const onKeyDown = (event: KeyboardEvent) => {
    const values = lines.flatMap(({ value }) => (value === undefined ? [] : [value]));
    const page = Math.floor(event.currentTarget.clientHeight / rowHeight);
    const next = values[moveCursor(event.key, values.findIndex(isSelected), values.length, page) ?? -1];
    if (next === undefined) return;
    event.preventDefault();
    onSelect(next);
  };

  return (
    <div
      ref={scroller}
      className={`virtual-list ${className}`}
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start, size }) => {
          const line = lines[index] as Line<T>;
          const style = { top: start, height: size };
          if ("heading" in line)
            return (
              <div key={index} className="virtual-heading" style={style}>
                {line.heading}
              </div>
            );
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the list box takes the keys
            <div
              key={index}
              id={`${id}-${index}`}
              className={rowClassName}
              style={style}
              role="option"
              tabIndex={-1}
              aria-selected={index === selected}
              onFocus={() => scroller.current?.focus()}
              onClick={() => onSelect(line.value)}
            >
              {children(line.value)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
