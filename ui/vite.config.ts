import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// The pages are loaded from the executable, so a file's size costs no download, but each file costs a request.
const build = { assetsInlineLimit: 0, chunkSizeWarningLimit: 1000 };

/** What the first frame needs, and what follows it at once. The chat, the editor and apps load when they are used. */
const groups = [
  { name: "opening", test: /[\\/]src[\\/]opening\.ts$/, priority: 2 },
  { name: "first-frame", tags: ["$initial" as const], priority: 1 },
  { name: "deferred", test: /[\\/]src[\\/](shell|panes|features(?![\\/]chat))[\\/]/ },
];

// `render.html` is built apart, so that what it needs is no part of the window's first frame.
export default defineConfig(({ mode }) => ({
  plugins: [react()],
  build:
    mode === "render"
      ? { ...build, emptyOutDir: false, rolldownOptions: { input: "render.html" } }
      : { ...build, emptyOutDir: true, rolldownOptions: { output: { codeSplitting: { groups } } } },
}));
