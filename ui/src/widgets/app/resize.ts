/** Until an app has asked for another. */
export const FIRST_HEIGHT = 240;

const ECHOES = 4;
const SWINGS = 12;

/** Follows the heights that an app asks for, and notices when each only answers the one before. */
export class HeightFollower {
  isLooping = false;
  /** How much more the app wanted than it had, latest last. */
  #shortfalls: number[] = [];
  #before = 0;

  /** The height to give an app that has `current` and asks for `wanted`. */
  next(wanted: number, current: number, limit: number): number {
    const shortfall = Math.round(wanted - current);
    if (shortfall !== 0) this.#shortfalls = [...this.#shortfalls.slice(1 - SWINGS), shortfall];
    const seen = this.#shortfalls;
    // An animation grows steadily too, but it does not stay the same step ahead once the frame stops at its limit.
    const isEcho = seen.length >= ECHOES && seen.slice(-ECHOES).every((one) => one === shortfall);
    const creeps = isEcho && current === limit && this.#before < limit;
    this.#before = current;
    const swings = seen.length === SWINGS && seen.every((one, index) => index === 0 || one === -(seen[index - 1] ?? 0));
    this.isLooping ||= creeps || swings;
    return Math.min(Math.max(Math.ceil(wanted), this.isLooping ? current : 0), limit);
  }

  /** Someone who folds and unfolds a section makes the same swings, but with pauses. */
  rest() {
    this.#shortfalls = [];
  }
}
