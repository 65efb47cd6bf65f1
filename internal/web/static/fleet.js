// The page of a fleet.
import { byId, counted, fill, html, named, percent, quiet, table, whole } from "./dom.js";

export const fleetName = (name) => name + "-*";

export function showFleet({ name, models, seen, accuracy, recent_accuracy, worst }) {
  fill(byId("fleet-name"), fleetName(name));
  fill(byId("fleet-facts"), `A fleet of ${counted(models, "model")} · ${counted(seen, "point")}`,
    worst?.length > 0 && ` · mean accuracy ${percent(recent_accuracy)} recently, and ${percent(accuracy)} overall`);
  const row = (m) => [html("a", { href: "#" + m.model }, named({ full: m.key })), whole(m.seen), percent(m.recent_accuracy), percent(m.accuracy)];
  const focused = byId("worst").querySelector(":focus")?.hash;
  fill(byId("worst"), worst?.length ? table("rows", ["Key", "Points", "Recent", "Overall"], worst.map(row)) : quiet("None has learned a labelled point."));
  if (focused) byId("worst").querySelector(`[href="${focused}"]`)?.focus({ preventScroll: true });
}
