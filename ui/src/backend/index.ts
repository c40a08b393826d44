// The page's only way to Rust: nothing outside this folder imports Tauri.
export * from "./data";
export * from "./queries";
export * from "./rpc";
export * from "./together";
