// The first formatter takes a frame's time to make, which the launch need not wait for.
let whole: Intl.NumberFormat | undefined;

export function formatCount(count: number): string {
  whole ??= new Intl.NumberFormat("en-US");
  return whole.format(count);
}

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  const [unit, size] = bytes < 999_500 ? ["kB", 1e3] : bytes < 999_500_000 ? ["MB", 1e6] : ["GB", 1e9];
  const scaled = bytes / size;
  return `${scaled.toFixed(scaled < 99.95 ? 1 : 0)} ${unit}`;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 0.95) return `${milliseconds.toFixed(1)} ms`;
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

export const formatClock = (time: number) =>
  `${new Date(time).toTimeString().slice(0, 8)}.${String(Math.floor(time % 1000)).padStart(3, "0")}`;

/** "Today 17:42", "Yesterday 09:05" or "3 Mar 17:42". */
export function formatDay(time: number, now = Date.now()): string {
  const date = new Date(time);
  const days = Math.round((new Date(now).setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / 86_400_000);
  const day = ["Today", "Yesterday"][days] ?? date.toLocaleDateString("en-GB", { day: "numeric", month: "short" });
  return `${day} ${date.toLocaleTimeString("en-GB", { timeStyle: "short" })}`;
}
