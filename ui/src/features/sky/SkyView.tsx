export function SkyView() {
  return null;
}
