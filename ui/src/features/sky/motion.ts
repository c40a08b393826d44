const reduced = matchMedia("(prefers-reduced-motion: reduce)");

export const prefersStillness = () => reduced.matches;

/** Something that takes `duration` milliseconds from now, or no time for those who prefer stillness. */
export class Tween {
  readonly #start = performance.now();

  constructor(private readonly duration: number) {}

  /** Time passed, from 0 to 1, whether or not anything moves. */
  get elapsed() {
    return Math.min(1, (performance.now() - this.#start) / this.duration);
  }

  get progress() {
    return prefersStillness() ? 1 : this.elapsed;
  }
}
