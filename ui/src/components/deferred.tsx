import type { ComponentType } from "react";
import { create } from "zustand";

const loaders: (() => void)[] = [];

/**
 * A component that the first frame does without, so that its code does not delay the launch. Unlike React's `lazy`, it
 * is drawn at once when its code is there, and never holds back what surrounds it.
 */
export function deferred<Name extends string, Module extends Record<Name, unknown>>(
  load: () => Promise<Module>,
  name: Name,
  Meanwhile: ComponentType = () => null,
): Module[Name] {
  const useLoaded = create<{ Component?: ComponentType<object>; error?: unknown }>(() => ({}));
  loaders.push(() =>
    load().then(
      (module) => {
        useLoaded.setState({ Component: module[name] as ComponentType<object> });
        loadDeferred();
      },
      (error) => useLoaded.setState({ error }),
    ),
  );
  function Deferred(props: object) {
    const { Component, error } = useLoaded();
    if (error) throw error;
    return Component ? <Component {...props} /> : <Meanwhile />;
  }
  return Deferred as Module[Name];
}

export function loadDeferred() {
  for (const load of loaders.splice(0)) load();
}
