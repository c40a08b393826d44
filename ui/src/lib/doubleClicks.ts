/** Whatever acts on a click. A toggle is left out, and so is a button that is made to be pressed again and again. */
const ACTIONS = `button:not([data-repeats], [aria-expanded], [aria-pressed]), [role=menuitem],
  :is(.popover, .overlay) [role=option]`;

/** Makes a double click one action. Its second click reaches neither that action nor what has taken its place. */
export function ignoreSecondClicks() {
  let firstAction: Element | null = null;
  const ignore = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = (event: MouseEvent) => {
    const action = (event.target as Element).closest(ACTIONS);
    if (event.detail === 1) firstAction = action;
    if (event.detail > 1 && (firstAction || action)) ignore(event);
  };
  const onDoubleClick = (event: MouseEvent) => {
    if (firstAction && !firstAction.contains(event.target as Element)) ignore(event);
  };
  // Not on the window: React Aria listens here, and makes up a click of its own if it hears none.
  document.addEventListener("click", onClick, true);
  document.addEventListener("dblclick", onDoubleClick, true);
}
