/** A copy of `list` with one element replaced, or left out when `element` is undefined. */
export const replaceAt = <T>(list: readonly T[], index: number, element?: T): T[] =>
  element === undefined ? list.toSpliced(index, 1) : list.with(index, element);

export const firstRepeated = <T>(list: readonly T[]) => list.find((element, index) => list.indexOf(element) !== index);

export const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(value, most));

/** Where a key moves the cursor of a list, or undefined if it is no key of a list. */
export function moveCursor(key: string, index: number, count: number, page: number): number | undefined {
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    Home: -count,
    End: count,
  };
  const step = steps[key];
  return step === undefined || count === 0 ? undefined : clamp(index + step, 0, count - 1);
}

/** Those that pass `test`, and the others. */
export function partition<T>(items: T[], test: (item: T) => boolean): [T[], T[]] {
  const [passed, others]: [T[], T[]] = [[], []];
  for (const item of items) (test(item) ? passed : others).push(item);
  return [passed, others];
}
