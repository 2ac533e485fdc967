import { html } from "./dom.js";

export const LABELS = {
  false: "False rumor",
  unverified: "Unverified",
  true: "True rumor",
  "non-rumor": "Not a rumor",
  rumor: "Rumor",
};

export const badge = (label, text = LABELS[label], isSure = true) =>
  html("span", { class: isSure ? "badge" : "badge unsure", "data-label": label }, text);

export const count = (number) => Math.round(number).toLocaleString("en");

export const shortCount = new Intl.NumberFormat("en", { notation: "compact" }).format;

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const score = (value) => value.toFixed(3);

export const speed = (perHour) => perHour >= 1 && `${count(perHour)} an hour`;

export const listed = (...parts) => parts.filter(Boolean).join(" · ");

export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const date = (seconds) => DATES.format(seconds * 1000);

const UNITS = [[365 * 86400, "year"], [86400, "day"], [3600, "hour"]];

export function duration(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? [];
  if (unit) return plural(Math.round(seconds / size), unit);
  return seconds >= 60 ? `${count(seconds / 60)} min` : `${count(seconds)} s`;
}

export function age(time) {
  const seconds = Date.now() / 1000 - time;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}
