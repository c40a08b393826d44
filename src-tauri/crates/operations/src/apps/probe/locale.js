// Has `Intl`, `Date` and `navigator` follow the emulated locale and time zone. While those are the system's own, `Intl`
// and `Date` stay untouched.
(() => {
  const [RealDate, RealFormat] = [Date, Intl.DateTimeFormat];
  const system = new RealFormat().resolvedOptions();
  const locale = () => probe.look.locale ?? system.locale;
  const zone = () => probe.look.timeZone ?? system.timeZone;

  Object.defineProperties(Navigator.prototype, {
    language: { get: locale, configurable: true },
    languages: { get: () => [...new Set([locale(), locale().split("-")[0]])], configurable: true },
  });

  const orLocale = (given) => (given === undefined || given?.length === 0 ? locale() : given);
  const orZone = (options) => ({ ...options, timeZone: options?.timeZone ?? zone() });

  /** Changes the arguments of a function or a constructor. */
  function adjust(holder, name, adjusted) {
    if (!holder[name]) return;
    holder[name] = new Proxy(holder[name], {
      apply: (real, self, input) => Reflect.apply(real, self, adjusted(...input)),
      construct: (real, input, kind) => Reflect.construct(real, adjusted(...input), kind),
    });
  }

  function emulateFormats() {
    const plain = (locales, options) => [orLocale(locales), options];
    const zoned = (locales, options) => [orLocale(locales), orZone(options)];
    const formats = "Collator DisplayNames DurationFormat ListFormat NumberFormat PluralRules RelativeTimeFormat Segmenter";
    for (const name of formats.split(" ")) adjust(Intl, name, plain);
    adjust(Intl, "DateTimeFormat", zoned);
    for (const part of ["", "Date", "Time"]) adjust(RealDate.prototype, `toLocale${part}String`, zoned);
    for (const { prototype } of [Number, BigInt]) adjust(prototype, "toLocaleString", plain);
    for (const part of ["Lower", "Upper"]) adjust(String.prototype, `toLocale${part}Case`, plain);
    adjust(String.prototype, "localeCompare", (other, ...rest) => [other, ...plain(...rest)]);
  }

  const zoneFormats = new Map();
  function zoneName(time, timeZoneName) {
    const key = `${zone()} ${timeZoneName}`;
    if (!zoneFormats.has(key)) zoneFormats.set(key, new RealFormat("en-US", { timeZone: zone(), timeZoneName }));
    const parts = zoneFormats.get(key).formatToParts(time);
    return parts.find(({ type }) => type === "timeZoneName").value;
  }

  /** How many milliseconds the zone's clocks are ahead of UTC at a time. */
  function offsetAt(time) {
    if (Number.isNaN(new RealDate(time).getTime())) return Number.NaN;
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      zoneName(time, "longOffset").match(/([+−-])(\d+):(\d+)(?::(\d+))?/) ?? [];
    return (sign === "+" ? 1000 : -1000) * (hours * 3600 + minutes * 60 + Number(seconds));
  }

  /** A date whose UTC fields are what the zone's clocks show. */
  const onClock = (date) => new RealDate(date.getTime() + offsetAt(date.getTime()));

  /** Of a reading that comes twice, the first. One that is skipped is read by the offset before the change. */
  function fromClock(reading) {
    const DAY = 86_400_000;
    const [earlier, later] = [reading - offsetAt(reading - DAY), reading - offsetAt(reading + DAY)];
    const shows = (time) => time + offsetAt(time) === reading;
    return shows(earlier) || !shows(later) ? earlier : later;
  }

  function parse(text) {
    const given = String(text).trim();
    const hasZone = /^[+-]?\d{4,6}(-\d\d){0,2}$|:\d\d(\.\d+)?\s*(z|[+-]\d\d:?(\d\d)?)(\s*\(.*\))?$|\b(gmt|utc?|[ecmp][sd]t)\b/i;
    if (hasZone.test(given)) return RealDate.parse(given);
    const asUtc = RealDate.parse(/^[+-]?\d{4,6}-\d\d-\d\d[T ]/.test(given) ? `${given}Z` : `${given} UTC`);
    return Number.isNaN(asUtc) ? RealDate.parse(given) : fromClock(asUtc);
  }

  function emulateDates() {
    const dates = RealDate.prototype;
    for (const field of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"]) {
      dates[`get${field}`] = function () {
        return onClock(this)[`getUTC${field}`]();
      };
      if (field === "Day") continue;
      dates[`set${field}`] = function (...values) {
        return this.setTime(fromClock(onClock(this)[`setUTC${field}`](...values)));
      };
    }
    const spelled = (spell) =>
      function () {
        if (Number.isNaN(this.getTime())) return "Invalid Date";
        const [weekday, day, month, year, time] = onClock(this).toUTCString().replace(",", "").split(" ");
        const offset = zoneName(this, "longOffset").replace(":", "").replace(/^GMT$/, "GMT+0000").slice(0, 8);
        return spell(`${weekday} ${month} ${day} ${year}`, `${time} ${offset} (${zoneName(this, "long")})`);
      };
    dates.toDateString = spelled((date) => date);
    dates.toTimeString = spelled((_, time) => time);
    dates.toString = spelled((date, time) => `${date} ${time}`);
    dates.getTimezoneOffset = function () {
      return 0 - offsetAt(this.getTime()) / 60_000;
    };
    const timeOf = (input) => {
      if (input.length > 1) return [fromClock(RealDate.UTC(...input))];
      return typeof input[0] === "string" ? [parse(input[0])] : input;
    };
    window.Date = dates.constructor = new Proxy(RealDate, {
      apply: () => new RealDate().toString(),
      construct: (real, input, kind) => Reflect.construct(real, timeOf(input), kind),
      get: (real, name) => (name === "parse" ? parse : real[name]),
    });
  }

  let [hasFormats, hasDates] = [false, false];
  function emulateWhatDiffers() {
    const [localeDiffers, zoneDiffers] = [locale() !== system.locale, zone() !== system.timeZone];
    if (!hasFormats && (localeDiffers || zoneDiffers)) emulateFormats();
    if (!hasDates && zoneDiffers) emulateDates();
    hasFormats ||= localeDiffers || zoneDiffers;
    hasDates ||= zoneDiffers;
  }
  emulateWhatDiffers();
  probe.onLookChange((before) => {
    emulateWhatDiffers();
    if (before.locale !== probe.look.locale) dispatchEvent(new Event("languagechange"));
  });
})();
