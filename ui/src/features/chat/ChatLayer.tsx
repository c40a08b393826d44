import { lazy, Suspense, useState } from "react";

const ChatView = lazy(() => import("./ChatView"));

/** The Chat view. Once it has been shown it is only ever hidden, so that its apps keep running. */
export function ChatLayer({ isShown }: { isShown: boolean }) {
  const [wasShown, setWasShown] = useState(isShown);
  if (isShown && !wasShown) setWasShown(true);
  return <Suspense>{wasShown && <ChatView isShown={isShown} />}</Suspense>;
}
