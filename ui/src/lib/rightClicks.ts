/** The web view's own menu offers Back and Reload. It is kept only where there is text to copy or paste. */
export function hideBrowserMenu() {
  addEventListener("contextmenu", (event) => {
    const isEditable = (event.target as Element).closest("input, textarea, [contenteditable=true]");
    if (!isEditable && getSelection()?.isCollapsed !== false) event.preventDefault();
  });
}
