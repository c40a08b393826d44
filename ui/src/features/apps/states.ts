// Results that an app will meet one day, made from the one that it got.

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
type Result = { content?: Json; structuredContent?: Json; _meta?: Json };

const LEAST_ROWS = 60;
const MOST_LETTERS = 500_000;

const mapMembers = (object: { [key: string]: Json }, change: (value: Json, key: string) => Json) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Lists lose their items. What is beside them stays, since a real empty result has it too. */
function emptied(value: Json): Json {
  if (Array.isArray(value)) return [];
  return value !== null && typeof value === "object" ? mapMembers(value, emptied) : value;
}

const hasList = (value: Json): boolean =>
  Array.isArray(value) || (value !== null && typeof value === "object" && Object.values(value).some(hasList));

function blanked(value: Json): Json {
  if (value !== null && typeof value === "object" && !Array.isArray(value)) return mapMembers(value, blanked);
  return typeof value === "string" ? "" : typeof value === "number" ? 0 : value;
}

const isId = (key: string) => /^(id|key)$|_id$|Id$/.test(key);
/** Words for a person, and not a date, an address or a code that the app must be able to read. */
const isProse = (text: string, key: string) =>
  /\p{L}/u.test(text) &&
  !/^[\w+.-]+:\S|^[[{]/.test(text) &&
  !isId(key) &&
  (/\s/.test(text) || /name|title|label/i.test(key));

/** Prose gets longer, and the outermost lists get more items, each with an id of its own. */
function lengthened(value: Json, key = "", round = 0, isInList = false): Json {
  if (Array.isArray(value)) {
    const size = Math.max(1, JSON.stringify(value).length);
    const wanted = Math.min(Math.ceil(LEAST_ROWS / value.length), Math.floor(MOST_LETTERS / size));
    const rounds = isInList || value.length === 0 ? 1 : Math.max(1, wanted);
    return Array.from({ length: rounds }, (_, next) =>
      value.map((item) => lengthened(item, key, round + next, true)),
    ).flat();
  }
  if (value !== null && typeof value === "object") {
    return mapMembers(value, (member, name) => lengthened(member, name, round, isInList));
  }
  if (round > 0 && /^(id|key)$/.test(key))
    return typeof value === "number" ? value + round * 1_000_000 : `${value}-${round}`;
  return typeof value === "string" && isProse(value, key) && value.length < 2000
    ? Array(6).fill(value).join(" ")
    : value;
}

/** Changes the data wherever an app may read it: `structuredContent`, `_meta`, and text, which is often JSON. */
function changeData(result: Result, change: (data: Json) => Json): Result {
  const changeText = (text: string) => {
    try {
      return /^\s*[[{]/.test(text) ? JSON.stringify(change(JSON.parse(text))) : change(text);
    } catch {
      return change(text);
    }
  };
  const changeBlock = (block: Json) =>
    block !== null && typeof block === "object" && "text" in block && typeof block.text === "string"
      ? { ...block, text: changeText(block.text) }
      : block;
  return {
    ...result,
    content: Array.isArray(result.content) ? result.content.map(changeBlock) : [],
    ...(result.structuredContent !== undefined && { structuredContent: change(result.structuredContent) }),
    ...(result._meta !== undefined && hasList(result._meta) && { _meta: change(result._meta) }),
  };
}

/** Each gives a result, or null for a call that is still running. */
export const READY_STATES = {
  Empty: (result: Result) => changeData(result, (data) => (hasList(data) ? emptied(data) : blanked(data))),
  Error: () => ({ isError: true, content: [{ type: "text", text: "The service did not answer. Try again later." }] }),
  Long: (result: Result) => changeData(result, (data) => lengthened(data)),
  Loading: () => null,
} satisfies Record<string, (result: Result) => object | null>;
