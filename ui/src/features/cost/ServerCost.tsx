export function ServerCost(_: { server: string }) {
  return null;
}
