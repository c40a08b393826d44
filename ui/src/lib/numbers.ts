/** What a user has typed for a limit, where nothing means that there is none. */
export function wholeNumber(text: string, what: string): number | null {
  const digits = text.replace(/[\s,_]/g, "");
  if (!/^\d{0,9}$/.test(digits)) throw new Error(`${what} is a whole number, not "${text}".`);
  return digits ? Number(digits) : null;
}
