// The official suite's command line, made to stay on loopback and to load on Node 20.
import fs from "node:fs";
import { register } from "node:module";
import { Server } from "node:net";

// Its servers name no host, which means every interface. `listen` with a host would not bind at once, as they expect.
const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (address, port, family, ...rest) {
  return bind.call(this, address ?? "127.0.0.1", port, address ? family : 4, ...rest);
};

// It imports Node 22's `globSync`, for a command that is not run here.
const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
const patched = asModule('export * from "node:fs"; export const globSync = undefined;');
const hook = `export const resolve = (name, context, next) =>
  next(name === "fs" && context.parentURL?.includes("/conformance/dist/") ? ${JSON.stringify(patched)} : name, context);`;
if (!fs.globSync) register(asModule(hook));

await import("@modelcontextprotocol/conformance/dist/index.js");
