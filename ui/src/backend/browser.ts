// The page in a browser, under `cargo xtask dev`. A build leaves this file out.
import type { Topic } from "../generated/api";

async function post(path: string, input: unknown) {
  // After the #, these reach no server and no log.
  const link = new URLSearchParams(location.hash.slice(1));
  const response = await fetch(`http://127.0.0.1:${Number(link.get("port"))}/${path}`, {
    method: "POST",
    headers: { authorization: `Bearer ${link.get("token")}` },
    body: JSON.stringify(input),
  }).catch(() => Promise.reject(new Error("The dev server did not answer. Open the link that it printed last.")));
  const { output, failure } = await response.json();
  return failure ? Promise.reject(failure) : output;
}

/** The dev server counts each topic's changes, and answers once its counts differ from ours. */
export async function subscribeInBrowser(onChange: (topics: Topic[]) => void) {
  const follow = async (seen: Partial<Record<Topic, number>>) => {
    const counts = await post("changes", seen);
    onChange((Object.keys(counts) as Topic[]).filter((topic) => counts[topic] !== seen[topic]));
    void follow(counts);
  };
  await follow({});
}

const readPreferences = () => JSON.parse(localStorage.getItem("preferences") ?? "{}");

/** Stands in for the commands of the desktop shell. */
export async function invokeInBrowser(name: string, input: Record<string, unknown>) {
  switch (name) {
    case "rpc":
      return post("rpc", input);
    case "open_link":
      return void window.open(String(input.url), "_blank", "noreferrer");
    case "pick_path":
      return window.prompt("An absolute path", String(input.suggestion ?? ""));
    case "preferences":
      return readPreferences();
    case "preference_set":
      return localStorage.setItem(
        "preferences",
        JSON.stringify({ ...readPreferences(), [String(input.key)]: input.value }),
      );
    case "open_developer_tools":
      throw new Error("In a browser, press F12.");
    default:
      throw new Error(`${name} needs the desktop window.`);
  }
}
