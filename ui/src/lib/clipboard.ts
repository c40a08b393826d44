/** Call it during the click: WebKit lets a page write only then, so a text that is still to come is promised to it. */
export async function copyText(text: string | Promise<string>) {
  const blob = Promise.resolve(text).then((text) => new Blob([text], { type: "text/plain" }));
  await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
}
